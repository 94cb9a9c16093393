#ifndef GEOMETRY_CUH
#define GEOMETRY_CUH

struct point {
    float x, y;
};

// Positive if the corners run counter-clockwise.
__device__ float signed_area(point a, point b, point c);

// The area of a simple polygon, summed on the GPU. NaN if that fails.
float polygon_area(const point *corners, int count);

#endif
