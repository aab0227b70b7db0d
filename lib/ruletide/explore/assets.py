"""The files that the review page and the report have in common."""

from importlib.resources import files

THEME = files("ruletide.explore") / "static" / "theme.css"
CHART_STYLE = files("ruletide.explore") / "static" / "charts.js"
PLOTLY = files("plotly") / "package_data" / "plotly.min.js"
