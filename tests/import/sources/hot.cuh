struct pair {
    float weight;
    int offset;
};

extern "C" __global__ void plain(int *value, float weight, int offset);
__global__ void mangled(int *value, double weight, char offset);
__global__ void by_value(int *value, pair both);
__device__ int hot_function(int value);
