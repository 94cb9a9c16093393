# meson setup build -Dcuda_args=-arch=sm_90 -Dcuda_link_args=-arch=sm_90 && meson compile -C build
project('sum', 'c', 'cuda', meson_version: '>= 1.0', default_options: ['buildtype=release'])

cuddev = dependency('libcuddev')

# Older versions pass an archive to the host linker alone, where nvlink does not see it.
if meson.version().version_compare('< 1.5')
  archive = ['-L' + cuddev.get_variable('devicelibdir'), '-lcuddev_device']
  cuddev = declare_dependency(dependencies: cuddev, link_args: archive)
endif

# Meson gives a dependency's flags to every compiler of a target, and cc refuses -rdc=true.
main = static_library('main', '../06-autotools/main.c', dependencies: dependency('libcuddev-host'))

executable('sum', '../06-autotools/sum.cu', link_with: main, dependencies: cuddev)
