#include "relay.cuh"

#include <dlfcn.h>

extern "C" int library_leg(relay *state);

int main()
{
    void *plugin = dlopen("./plugin.so", RTLD_NOW | RTLD_GLOBAL);
    auto *plugin_leg =
        reinterpret_cast<relay_leg *>(plugin ? dlsym(plugin, "library_leg") : plugin);
    if (plugin_leg == nullptr || plugin_leg == library_leg) {
        std::puts("the plugin did not load");
        return 1;
    }
    return relay_run({relay_run_leg, library_leg, plugin_leg, relay_run_leg, library_leg});
}
