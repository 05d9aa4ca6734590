from typing import Any

from django.db.models.lookups import IContains


class HasWord(IContains):
    """Ignores the case of ASCII letters alone, as SQLite does. A locale's rules take far longer."""

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, params = compiler.compile(self.lhs)
        pattern, words = self.process_rhs(compiler, connection)
        return f'UPPER({column} COLLATE "C") LIKE UPPER({pattern} COLLATE "C")', (*params, *words)
