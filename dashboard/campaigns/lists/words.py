"""Tells the names that a line or a cell lists from those that its remarks only mention."""

import re
import unicodedata
from typing import NamedTuple

from dashboard.campaigns.lists.names import COLUMN_TITLE, PathIndex

LINK = re.compile(r"\[([^\[\]]*)\]\(([^()\s]*)\)")
ON_GITHUB = re.compile(
    r"https?://\S{1,200}?/(?:blob|tree)/\S{0,200}?\b(test/[^\s#?)|,;]*)[^\s|,;)]*"
)
BREAK = re.compile(r"<br ?/?>")
MARKUP = re.compile(
    r"https?://[^\s|,;]+|</?[a-z]+(?: [^<>]*)?>|\[[ xX]?\]|\b[A-Za-z]:(?=/)|@[\w-]+"
    r"|(?<![/\w*])\*+(?=\s|$)|(?<![/\w])\*\*(?!/)|(?<=\w)\*\*",
    re.ASCII,
)
ITALIC = re.compile(
    r"(?<![\w/*])\*(\w[\w./]*)\*(?![\w./])|(?<![\w/])_{1,2}(test\w*?)_{1,2}(?![\w/])"
)
NUMBERING = re.compile(r"(?<![\w./])\d+[.)](?=[A-Za-z])")
ASIDE = re.compile(r"\([^()]*\)|~~[^~]*~~")
SEPARATOR = re.compile(r"[|,;\t\n、&]|\band\b|(?<![一-鿿])[和与及](?![一-鿿])", re.ASCII)
# A path with any class and method after it, or a run of letters in another script.
WORD = re.compile(r"(?a:(?:[\w*?./-]|(?<=[_*])\[[\w!-]+\])+(?:::\w+)*)|[^\W\x00-\x7f]+")
LIKE_AN_IDENTIFIER = re.compile(r"[A-Za-z]\w*_\w+|paddle(?:\.\w+)+", re.ASCII)


class Words(NamedTuple):
    listed: list[str]
    mentioned: list[str]
    others: list[str]

    @property
    def everything(self) -> list[str]:
        return [*self.listed, *self.mentioned, *self.others]


def without_markup(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("\\_", "_").replace("\\", "/")
    text = LINK.sub(lambda link: link[2] if ON_GITHUB.match(link[2]) else link[1], text)
    text = MARKUP.sub(" ", ON_GITHUB.sub(r"\1", BREAK.sub("\n", text)))
    return NUMBERING.sub("", ITALIC.sub(r"\1\2", text))


def phrases(text: str) -> list[list[str]]:
    """The words between separators, without numbers and punctuation."""
    return [
        [
            word
            for typed in WORD.findall(phrase)
            if has_letter(word := typed.lstrip("-").rstrip("?."))
        ]
        for phrase in SEPARATOR.split(text)
    ]


def has_letter(word: str) -> bool:
    return any(map(str.isalpha, word))


def words_of(text: str, index: PathIndex) -> Words:
    whole = text.strip(" `")
    if whole in index.by_ending or (whole in index.paths and index.files(whole)):
        return Words([whole], [], [])  # whatever characters its path has
    text = without_markup(text)
    words = sort_words(phrases(ASIDE.sub(" ", text)), index)
    if not (asides := " ".join(ASIDE.findall(text))):
        return words
    aside = sort_words(phrases(asides), index)
    if not words.listed:
        return aside._replace(others=aside.others + words.others)
    mentioned = [*words.mentioned, *aside.listed, *aside.mentioned]
    return Words(words.listed, mentioned, words.others + aside.others)


def sort_words(line: list[list[str]], index: PathIndex) -> Words:
    """In "a, b and c" all are listed. In "a waits for b and c" a remark has begun before b."""
    words = Words([], [], [])
    for phrase in line:
        in_remark = bool(words.mentioned)
        for word in phrase:
            if index.is_name(word):
                (words.mentioned if in_remark else words.listed).append(word)
            else:
                words.others.append(word)
                in_remark = bool(words.listed)
    if words.listed or not words.others:
        return with_lone_identifiers(words, line, index)
    if all(map(index.directory, words.others)):
        return Words(words.others, [], [])
    in_latin = [word for word in words.others if word.isascii()]
    if len(in_latin) == 1 and is_lone_name(in_latin[0], index, len(words.others) == 1):
        return Words(in_latin, [], [])
    return with_lone_identifiers(words, line, index)


def is_lone_name(word: str, index: PathIndex, is_alone: bool) -> bool:
    """With nothing else on its line, `mean` is a name, and `trace_opp` is a typo for one."""
    if COLUMN_TITLE.fullmatch(word) or index.directory(word):
        return False
    is_known = is_alone and (index.files(word) or index.files(f"{word}_op"))
    return bool(is_known or LIKE_AN_IDENTIFIER.fullmatch(word))


def with_lone_identifiers(words: Words, line: list[list[str]], index: PathIndex) -> Words:
    """Between separators, `trace_opp` is a typo to report. `mean` may be a remark, and is shown."""
    others = set(words.others)
    lone = [phrase[0] for phrase in line if len(phrase) == 1 and phrase[0] in others]
    typos = [word for word in lone if is_lone_name(word, index, is_alone=False)]
    unsure = [
        word
        for word in lone
        if "_" not in word and "." not in word and is_lone_name(word, index, True)
    ]
    return Words(words.listed + typos, words.mentioned + unsure, words.others)
