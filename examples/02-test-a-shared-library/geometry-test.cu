// Tests a shared library's __device__ function through a kernel of its own, and its host function.
#include "geometry.cuh"

#include <gtest/gtest.h>

static __managed__ float measured;

static __global__ void measure(point a, point b, point c)
{
    measured = signed_area(a, b, c);
}

class Geometry : public testing::Test
{
    void SetUp() override
    {
        int devices = 0;
        if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0)
            GTEST_SKIP() << "there is no GPU";
    }
};

TEST_F(Geometry, ClockwiseTrianglesAreNegative)
{
    measure<<<1, 1>>>({0, 0}, {0, 3}, {4, 0});
    ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    EXPECT_FLOAT_EQ(measured, -6);
}

TEST_F(Geometry, ConcavePolygonsHaveTheirArea)
{
    const point corners[] = {{0, 0}, {4, 0}, {4, 4}, {2, 1}, {0, 4}};
    EXPECT_FLOAT_EQ(polygon_area(corners, 5), 10);
}
