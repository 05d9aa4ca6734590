from collections import Counter

from benchmarks import big_site_users
from benchmarks.addresses import addresses, queries_of, signed_in
from benchmarks.big_site import Site


def test_no_page_asks_the_database_once_for_each_row(db, tmp_path):
    site = Site(tmp_path, 120)
    site.create()
    site.run()
    site.run()
    big_site_users.add_all(site)
    client = signed_in()
    pages = {url: own for url in addresses() if (own := queries_of(client, url))}
    assert len(pages) > 150
    commonest = {url: Counter(own).most_common(1)[0] for url, own in pages.items()}
    assert {url: sql for url, (sql, n) in commonest.items() if n >= big_site_users.SEVERAL} == {}
