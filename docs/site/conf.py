"""Sphinx's settings. `scripts/site.sh` builds the site."""

project = html_title = "kernwerk"
root_doc = "README"
extensions = ["myst_parser", "breathe"]
html_theme = "furo"
html_show_copyright = False
html_copy_source = False
html_static_path = ["style.css"]
html_css_files = ["style.css"]
html_search_scorer = "docs/site/scorer.js"
highlight_language = "text"
smartquotes = False

# Headings get the anchors that they have on GitHub, so that one link serves both.
myst_heading_anchors = 4
myst_enable_extensions = ["html_image"]

breathe_projects = {"kernwerk": "../../build-site/xml"}
breathe_default_project = "kernwerk"
breathe_default_members = ("members", "undoc-members")
breathe_show_include = False
