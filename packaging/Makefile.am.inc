# Recipes for distros.
