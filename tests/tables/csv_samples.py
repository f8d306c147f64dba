"""One table in many CSV layouts, and the expected results for the public files."""

from tests.tables.helpers import SPORT, SPORT_ROWS, format_csv

HEADER = SPORT.partition("\n")[0]
BODY = SPORT.partition("\n")[2]


def quote_cells(quote):
    return format_csv(
        *([quote + c + quote for c in line.split(",")] for line in SPORT.splitlines())
    )


MARKDOWN = "|Sky|Temp|Wind|Play|\n|---|---|---|---|\n" + "".join(
    f"| {' | '.join(row)} |\n" for row in SPORT_ROWS
)
CSV_VARIANTS = {
    "bom": SPORT.encode("utf-8-sig"),
    "bom before a quote": quote_cells('"').encode("utf-8-sig"),
    "utf-16": SPORT.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + SPORT).encode("utf-16-be"),
    "windows-1252": SPORT.replace("Rainy", "Rainy\xa0").encode("cp1252"),
    "crlf": SPORT.replace("\n", "\r\n"),
    "cr": SPORT.replace("\n", "\r"),
    "doubled line ends": SPORT.replace("\n", "\r\r\n"),
    "no last line end": SPORT.rstrip(),
    "semicolons": SPORT.replace(",", ";"),
    "tabs": SPORT.replace(",", "\t"),
    "aligned with tabs": SPORT.replace("Sky,", "Sky\t\t").replace(",", "\t"),
    "spaces": SPORT.replace(",", "   ").replace("\n", " \n"),
    "markdown": MARKDOWN,
    "markdown with alignment": MARKDOWN.replace("|---|---|---|---|", "|:-|:-:|--:|:---|"),
    "markdown in a code fence": f"```markdown\n{MARKDOWN}```\n",
    "code fence within prose": f"The table:\n\n```csv\n{SPORT}```\nIt has four rows.\n",
    "stray spaces": SPORT.replace(",", " , ").replace("Warm", "Wa\u200brm\xa0"),
    "space before quotes": quote_cells('"').replace(",", ", "),
    "single quotes": quote_cells("'"),
    "trailing commas": SPORT.replace("\n", ",,\n"),
    "one trailing comma": SPORT.replace("No\n", "No,\n"),
    "blank rows": "\n" + SPORT.replace("No\n", "No\n,,,\n \n") + ",,,\n",
    "margin": "".join(f",{line}\n" for line in SPORT.splitlines()),
    "title": "Days at the beach\n" + SPORT,
    "padded title": "Table 1, by Ann,,\n,,,\n" + SPORT,
    "export details": "Made,today\nBy,Ann,Lab\n\n" + SPORT,
    "sep line": "sep=;\n" + SPORT.replace(",", ";"),
    "group names": "Weather,,,Result\n" + SPORT,
    "notes": SPORT + "\nSource: a textbook\n",
    "scratch rows": SPORT + ",,,\nh1,Sunny,Warm,Strong\nh2,Sunny,?,?\n",
    "total": SPORT + "Total,,,3\n",
    "joined files": SPORT.replace("Rainy", HEADER + "\nRainy"),
    "case": SPORT.replace("Cold,Strong,Yes", "Cold,STRONG,yes"),
    "row names of R": HEADER
    + "\n"
    + format_csv(*([n, *row] for n, row in enumerate(SPORT_ROWS, 1))),
}
# The row count, the attribute count and the member count of each file.
PUBLIC_FILES = {
    "economycar_spaces.txt": (7, 5, 0),
    "economycar_with_workings.csv": (5, 5, 1),
    "enjoysport.xlsx": (4, 6, 6),
    "enjoysport_bom_nbsp.csv": (4, 6, 6),
    "enjoysport_mixed_case.csv": (4, 6, 6),
    "enjoysport_semicolon.csv": (4, 6, 6),
    "enjoysport_two_line_header.csv": (4, 6, 6),
    "enjoysport_unnamed_index.csv": (4, 6, 6),
    "finds_blank_row.csv": (4, 6, 6),
    "finds_contradictory.csv": (8, 6, 0),
    "finds_stray_spaces.csv": (4, 6, 3),
    "playtennis_1_0.csv": (14, 4, 0),
    "playtennis_single_quotes.csv": (14, 4, 0),
    "shapes_first_negative.csv": (5, 3, 1),
    "training_examples_typo.csv": (4, 6, 3),
    "vote.arff": (435, 16, 0),
    "weather.nominal.arff": (14, 4, 0),
    "weather.numeric.arff": (14, 4, 0),
    "ws_noheader.csv": (5, 6, 6),
}
