import shutil
from io import BytesIO
from itertools import count, product
from unicodedata import normalize

import geopandas as gpd
import pandas as pd
import pytest
import shapely

import stgeo

OFFLINE = (
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)
SCREENS = {
    "laptop": {"viewport": {"width": 1366, "height": 768}},
    "phone": {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True},
}
# Pixels across an A4 page, within its margins.
A4 = 703
VISITS = count()


class Paper(str):
    """Printed text, without the spaces, since lines may break anywhere."""

    def holds(self, *texts):
        return "".join(normalize("NFKD", "".join(texts)).split()) in self


class Reader:
    """A report in a browser, and what its reader sees. All else is Playwright's page."""

    def __init__(self, page):
        self.page = page

    def __getattr__(self, name):
        return getattr(self.page, name)

    def table(self, name):
        """The rows that show, under their headings without the units."""
        titles = self.page.locator(f"#{name} th button").evaluate_all(
            "all => all.map(each => each.firstChild.textContent)"
        )
        cells = self.page.locator(f"#{name} td").all_text_contents()
        rows = [cells[i : i + len(titles)] for i in range(0, len(cells), len(titles) or 1)]
        return pd.DataFrame(rows, columns=titles)

    def sort(self, name, title):
        self.page.locator(f"#{name} th button").get_by_text(title).first.click()

    def answers(self):
        cards = self.page.locator("#answers li").all_inner_texts()
        return {card.split("\n")[0]: " ".join(card.split("\n", 1)[1].split()) for card in cards}

    def scale(self):
        """The scale bar's words and its length in pixels."""
        length = self.page.locator("#scale path").evaluate("line => line.getTotalLength()")
        return self.page.text_content("#scale"), round(length, 1)

    def tip_over(self, element):
        element.scroll_into_view_if_needed()
        self.page.evaluate("new Promise(requestAnimationFrame)")  # a scroll hides the tip
        element.hover(force=True)
        return self.page.locator("#tip div").all_inner_texts()

    def printed(self):
        """The text of a print on A4, once it is known that nothing is wider than the paper."""
        pypdf = pytest.importorskip("pypdf")
        pages = pypdf.PdfReader(BytesIO(self.page.pdf(format="A4"))).pages
        self.page.evaluate("dispatchEvent(new Event('beforeprint'))")
        self.page.emulate_media(media="print")
        self.page.set_viewport_size({"width": A4, "height": 1000})
        edges = self.page.locator("table, svg").evaluate_all(
            "all => all.map(each => each.getBoundingClientRect().right)"
        )
        assert max(edges) <= A4 + 0.5
        text = normalize("NFKD", "".join(page.extract_text() for page in pages))  # no ligatures
        return Paper("".join(text.split()))

    def overprinted(self, selector):
        """The texts among these that lie on each other."""
        found = self.page.locator(selector).evaluate_all(
            "all => all.map(each => [each.textContent, each.getBoundingClientRect().toJSON()])"
        )
        texts = [(text, box) for text, box in found if text]
        assert texts
        boxes = [shapely.box(b["left"], b["top"], b["right"], b["bottom"]) for _, b in texts]
        inner = shapely.buffer(boxes, -1.5)  # a line's box is taller than its letters
        pairs = shapely.STRtree(inner).query(inner, "intersects").T
        return [(texts[a][0], texts[b][0]) for a, b in pairs if a < b]


@pytest.fixture(scope="package")
def screens():
    """A tab for each, which the tests share, since a new one takes longer than most of them."""
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("put chromium on PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield {name: browser.new_page(offline=True, **each) for name, each in SCREENS.items()}


@pytest.fixture(scope="package")
def addresses(tmp_path_factory):
    """Writes each result's report once."""
    written = {}

    def address_of(result):
        if result not in written:
            written[result] = result.report(tmp_path_factory.mktemp("page") / "r.html").as_uri()
        return written[result]

    return address_of


@pytest.fixture
def opened(screens, addresses):
    """Opens a result's report, and fails on any message, dialog or request that it makes."""
    heard, own = [], set()

    def hear(what):
        heard.append(getattr(what, "url", what))

    def open_report(result, state="", screen="laptop"):
        page = screens[screen]
        own.add(address := f"{addresses(result)}?{next(VISITS)}")  # a new query loads it afresh
        page.emulate_media(media="null")
        page.set_viewport_size(SCREENS[screen]["viewport"])
        page.goto(f"{address}#{state}")
        return Reader(page)

    listeners = [*product(screens.values(), ("console", "pageerror", "dialog", "request"))]
    for page, event in listeners:
        page.on(event, hear)
    yield open_report
    for page, event in listeners:
        page.remove_listener(event, hear)
    assert set(heard) == own


@pytest.fixture(scope="package")
def glaciers():
    """Slabs 50 km apart, whose tongues melt. The smallest loses least ground and most of itself."""
    sizes = {
        "Great Glacier": (4000, 0.2),
        "Middle Glacier": (2000, 0.4),
        "Small Glacier": (600, 0.8),
    }
    rows = [
        (name, year, shapely.box(east, 5e6, east + size / 2, 5e6 + size * (1 - loss * part)))
        for east, (name, (size, loss)) in zip((4e5, 4.5e5, 5e5), sizes.items(), strict=True)
        for year, part in ((1966, 0), (1990, 0.5), (2015, 1))
    ]
    frame = gpd.GeoDataFrame(rows, columns=["name", "year", "geometry"], crs=32612)
    return stgeo.detect(frame, id="name", time="year", motion="in_place")


@pytest.fixture(scope="package")
def shorelines(sample_data):
    return gpd.read_file(sample_data / "coast.gpkg")


@pytest.fixture(scope="package")
def coast(shorelines):
    return stgeo.rates(shorelines, outward="east")
