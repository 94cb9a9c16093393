#include "relay.cuh"

extern "C" int library_leg(relay *state)
{
    return relay_run_leg(state);
}

extern "C" int library_main()
{
    return relay_run({library_leg, library_leg});
}
