"""Sphinx's settings. `make docs` gathers the pages in build/pages, with the README as the front page."""

import sys
from pathlib import Path

from mlmts_c import __version__

sys.path[:0] = [str(Path(__file__).parent)]

project, release = "mlmts for Python", __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "docstrings", "reference"]
html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = html_show_sourcelink = False
myst_heading_anchors = 4
myst_enable_extensions = ["html_image"]
default_role = "literal"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_google_docstring = napoleon_use_param = napoleon_use_rtype = napoleon_use_keyword = False
napoleon_custom_sections = [("Attributes", "params_style")]
strip_signature_backslash = True  # or napoleon takes the underscore of labels_ for markup
smartquotes = False
