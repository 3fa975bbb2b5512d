// What OpenCL cannot do is declared all the same, so that the error names it and not a missing word.
#pragma once

typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;
typedef struct CUstream_st* cudaStream_t;
enum cudaError_t { cudaSuccess };
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };

#define KW_REFUSED(Result, name, construct)    \
  template <class T = int, class... Arguments> \
  KW_FUNCTION Result name(Arguments...) {      \
    KW_REFUSE(construct " (" #name ")");       \
    return {};                                 \
  }
#define KW_IMAGE_ACCESS(shape)                         \
  KW_REFUSED(T, tex##shape, "a texture object")        \
  KW_REFUSED(T, tex##shape##Lod, "a texture object")   \
  KW_REFUSED(T, tex##shape##Grad, "a texture object")  \
  KW_REFUSED(T, surf##shape##read, "a surface object") \
  KW_REFUSED(T, surf##shape##write, "a surface object")
KW_IMAGE_ACCESS(1D)
KW_IMAGE_ACCESS(2D)
KW_IMAGE_ACCESS(3D)
KW_IMAGE_ACCESS(1DLayered)
KW_IMAGE_ACCESS(2DLayered)
KW_IMAGE_ACCESS(Cubemap)
KW_IMAGE_ACCESS(CubemapLayered)
KW_REFUSED(T, tex1Dfetch, "a texture object")
KW_REFUSED(T, tex2Dgather, "a texture object")

KW_REFUSED(void*, malloc, "memory from the heap")
KW_REFUSED(int, free, "memory from the heap")
KW_REFUSED(clock_t, clock, "the GPU's clock")
KW_REFUSED(long long, clock64, "the GPU's clock")
KW_REFUSED(unsigned, __isConstant, "a test for constant memory")
KW_REFUSED(size_t, __cvta_generic_to_shared, "an address for inline PTX")
KW_REFUSED(cudaError_t, cudaDeviceSynchronize, "a device-side launch")

// Clang turns <<<...>>> into a call of one of these.
extern "C" __host__ __device__ int cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = nullptr);
extern "C" __host__ __device__ unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0,
                                                                    cudaStream_t = nullptr);
