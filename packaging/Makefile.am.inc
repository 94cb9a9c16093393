# Recipes for distros.

dist_doc_DATA += docs/packaging.md
EXTRA_DIST += \
	packaging/check packaging/checks packaging/debian packaging/libcuddev.spec
