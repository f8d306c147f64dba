"""Pictures of version spaces: content against brute force, layout and escaping."""

import random
import re
import shutil
import subprocess
from collections import Counter
from itertools import combinations, pairwise
from xml.etree import ElementTree

import pytest

import satvs
from satvs.render.labels import format_terms
from satvs.render.layered_layout import compute_layered_layout
from satvs.version_space.diagram import build_diagram
from tests.brute import make_random_case

SVG = "{http://www.w3.org/2000/svg}"
SPECIAL_VALUES = ["</text><script>1</script>", 'a\\N"b&amp;', "x\x07\ny\uffff"]


def iter_small_spaces(count):
    for seed in range(count):
        case = make_random_case(random.Random(seed), max_hypotheses=400)
        if 0 < len(case.members) <= 64:
            yield case, satvs.VersionSpace(case.to_problem())


def iter_svg_nodes(svg):
    for node in ElementTree.fromstring(svg).iterfind(f".//{SVG}g[@class='node']"):
        rectangle = [float(node[0].get(key)) for key in ("x", "y", "width", "height")]
        yield " ".join(text.text for text in node[1:]), rectangle


def test_hasse_diagram_equals_brute_force():
    merged_node_count = 0
    for case, space in iter_small_spaces(250):
        lattice = build_diagram(space)
        members_by_text = {
            frozenset(format_terms(member.schema, member.terms)): case.decode_hypothesis(member)
            for member in space
        }
        extensions = []
        member_counts = Counter(map(case.compute_extension, case.members))
        for node in lattice.nodes:
            member = members_by_text[frozenset(node.label.terms)]
            extensions.append(case.compute_extension(member))
            assert node.label.hypothesis_count == member_counts[extensions[-1]]
            assert node.is_specific == (member in case.specific)
            assert node.is_general == (member in case.general)
            merged_node_count += node.label.hypothesis_count > 1
        assert set(extensions) == set(member_counts)
        assert len(set(extensions)) == len(extensions)
        assert sorted(lattice.edges) == [
            (source, target)
            for source, inner in enumerate(extensions)
            for target, outer in enumerate(extensions)
            if inner < outer and not any(inner < other < outer for other in extensions)
        ]
    assert merged_node_count


def test_layout_puts_s_first_and_g_last_without_overlap():
    for _, space in iter_small_spaces(70):
        lattice = build_diagram(space)
        layout = compute_layered_layout(lattice)
        layer_indices = {node: index for index, layer in enumerate(layout.layers) for node in layer}
        for index, node in enumerate(lattice.nodes):
            assert node.is_specific == (layer_indices[index] == 0)
            assert node.is_specific or node.is_general == (
                layer_indices[index] == len(layout.layers) - 1
            )
        assert all(
            layer_indices[source] + 1 == layer_indices[target]
            for path in layout.edge_paths
            for source, target in pairwise(path)
        )
        rectangles = [rectangle for _, rectangle in iter_svg_nodes(space.to_svg())]
        for (x, y, width, height), (x2, y2, width2, height2) in combinations(rectangles, 2):
            assert x + width < x2 or x2 + width2 < x or y + height < y2 or y2 + height2 < y


def test_outline_shows_boundaries_and_levels():
    for case, space in iter_small_spaces(80):
        if len(case.members) > 1:
            outline = build_diagram(space, limit=1)
            sizes = (
                sum(map(case.count_conditions, member)) if member else None
                for member in case.members
            )
            names = ("Ø" if size is None else f"{size} test{'s' * (size != 1)}" for size in sizes)
            assert dict(outline.levels) == Counter(names)
            omitted_count = len(set(map(case.compute_extension, case.general))) - 1
            assert outline.general.note == (f"… and {omitted_count} more" if omitted_count else "")
            assert not outline.is_partial


def test_outline_bins_many_levels():
    space = satvs.learn([{f"x{index}": "a" for index in range(200)} | {"label": "yes"}])
    levels = build_diagram(space).levels
    assert levels[0] == ("198 to 200 tests", 1 + 200 + 19_900)
    assert sum(count for _, count in levels) == 2**200


def test_draw_matches_the_textbook_figure(cli, tmp_path):
    assert cli("draw", "--example", "enjoysport", "-o", tmp_path / "space.svg").status == 0
    rows = {}
    for text, (_, y, _, _) in iter_svg_nodes((tmp_path / "space.svg").read_text("utf-8")):
        rows.setdefault(y, set()).add(text)
    assert [rows[y] for y in sorted(rows)] == [
        {"<Sunny, Warm, ?, Strong, ?, ?>"},
        {"<Sunny, ?, ?, Strong, ?, ?>", "<Sunny, Warm, ?, ?, ?, ?>", "<?, Warm, ?, Strong, ?, ?>"},
        {"<Sunny, ?, ?, ?, ?, ?>", "<?, Warm, ?, ?, ?, ?>"},
    ]
    assert cli("draw", "--example", "enjoysport", "--format", "dot").out.count(" -> ") == 7


def test_draw_rejects_invalid_requests(cli, tmp_path):
    assert cli("draw", "--example", "sky").status == 1
    assert cli("draw", "--example", "enjoysport", "-o", tmp_path / "space.png").status == 2
    assert cli("draw", "--example", "enjoysport", "--limit", 10**6).status == 2
    assert not any(tmp_path.iterdir())
    assert "empty" in satvs.learn(example="sky")._repr_html_()


@pytest.mark.parametrize("limit", [None, 1])
@pytest.mark.parametrize("format", ["svg", "dot"])
def test_names_and_values_are_escaped(format, limit):
    space = satvs.learn(
        [{f"<i>{index}": value for index, value in enumerate(SPECIAL_VALUES)} | {"y": "yes"}]
    )
    svg = space.to_svg(limit)
    if format == "dot":
        if not shutil.which("dot"):
            pytest.skip("Graphviz is not installed")
        source = space.to_dot(limit).encode()
        svg = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True).stdout
    picture = ElementTree.fromstring(svg)
    assert not [element for element in picture.iter() if element.tag.endswith(("}script", "}i"))]
    rendered_text = " ".join(text.text for text in picture.iter(f"{SVG}text"))
    assert space.specific[0].vector in rendered_text


def find_plane_group(svg, name):
    return ElementTree.fromstring(svg).findall(f"{SVG}g[@class='plane']/*[@class='{name}']")


GRID_ROWS = [{"x": x / 2, "y": y * 10, "c": x >= 4 and y < 4} for x in range(8) for y in range(8)]


@pytest.mark.parametrize(
    "options",
    [
        {"example": "rectangles"},
        {"example": "rectangles", "language": "unbiased"},
        {"data": GRID_ROWS[::3]},
        {"data": GRID_ROWS, "bins": 4},
        {"data": GRID_ROWS[::5], "terms": 2},
    ],
)
def test_plane_rectangles_contain_exactly_the_positive_points(options):
    space = satvs.learn(**options)
    svg, labels = space.to_svg(), space.problem.dataset.labels
    points = {
        name: [tuple(map(float, point)) for point in re.findall(r"M(\S+) ([\d.]+)", path.get("d"))]
        for name in ("positive", "negative")
        for path in find_plane_group(svg, name)
    }
    assert (len(points["positive"]), len(points["negative"])) == (labels.sum(), (~labels).sum())
    summary = space.summary()
    for name in ("specific", "general"):
        groups = find_plane_group(svg, name)
        assert len(groups) == len(getattr(summary, f"{name}_concepts").concepts) > 0
        for group in groups:
            boxes = [[float(r.get(key)) for key in ("x", "y", "width", "height")] for r in group]
            for label, positions in points.items():
                for px, py in positions:
                    is_inside = any(x < px < x + w and y < py < y + h for x, y, w, h in boxes)
                    assert is_inside == (label == "positive")


def test_plane_needs_two_numeric_attributes_and_escapes_their_names():
    assert 'class="plane"' not in satvs.learn(example="shapes").to_svg()
    assert 'class="plane"' in satvs.report(example="rectangles").html
    rows = [{"<script>": n * 1.5e300, "b": n / 7 if n else None, "c": n > 3} for n in range(8)]
    svg = satvs.learn(rows).to_svg()
    assert "<script>" not in svg
    lines = (text.text for text in ElementTree.fromstring(svg).iter(f"{SVG}text"))
    assert "1 row with a missing value not drawn" in " ".join(lines)
