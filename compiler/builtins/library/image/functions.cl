// The image functions. The colour has components of type R, and is read and written as K.

@needs __opencl_c_images
@for X,R,K in f:float:float i:int:int ui:uint:int h:half:float
@for I,N,DIMENSIONS,XY,Z,LAYER in
@ image1d_t : - : 1 : at, 0 : 0 : 0
@ image1d_array_t : 2 : 1 : at.x, 0 : __layer(d, at.y) : __layer(d, at.y)
@ image2d_t : 2 : 2 : at : 0 : 0
@ image2d_array_t : 4 : 2 : at.xy : __layer(d, at.z) : __layer(d, at.z)
@ image3d_t : 4 : 3 : at.xy : at.z : 0
$R4 read_image$X(read_only $I image, sampler_t sampler, int$N at) {
    __image d = __IMAGE(image);
    return convert_$R4(__read_$K(d, (uint)sampler, (int3)($XY, $Z)));
}
$R4 read_image$X(read_only $I image, sampler_t sampler, float$N at) {
    __image d = __IMAGE(image);
    return convert_$R4(__sample_$K(d, (uint)sampler, (float3)($XY, $Z), $DIMENSIONS, $LAYER));
}

@needs __opencl_c_images
@for X,R,K in f:float:float i:int:int ui:uint:int h:half:float
@for I,N,XYZ in
@ image1d_t : - : at, 0, 0
@ image1d_buffer_t : - : at, 0, 0
@ image1d_array_t : 2 : at.x, 0, at.y
@ image2d_t : 2 : at, 0
@ image2d_array_t : 4 : at.xyz
@ image3d_t : 4 : at.xyz
@for READ,WRITE in read_only:write_only read_write:read_write
$R4 read_image$X($READ $I image, int$N at) {
    return convert_$R4(__read_$K(__IMAGE(image), CLK_ADDRESS_NONE, (int3)($XYZ)));
}
void write_image$X($WRITE $I image, int$N at, $R4 colour) {
    if (__can_write(__IMAGE(image), (int3)($XYZ)))
        __store(__IMAGE(image), (int3)($XYZ), convert_$K4(colour));
}

// cl_khr_depth_images

@needs __opencl_c_images
@for I,N,LAYER in image2d_depth_t:2:0 image2d_array_depth_t:4:__layer(d,at.z)
float read_imagef(read_only $I image, sampler_t sampler, int$N at) {
    __image d = __IMAGE(image);
    return __read_float(d, (uint)sampler, (int3)(at.xy, $LAYER)).x;
}
float read_imagef(read_only $I image, sampler_t sampler, float$N at) {
    __image d = __IMAGE(image);
    return __sample_float(d, (uint)sampler, (float3)(at.xy, 0), 2, $LAYER).x;
}

@needs __opencl_c_images
@for I,N,Z in image2d_depth_t:2:0 image2d_array_depth_t:4:at.z
@for READ,WRITE in read_only:write_only read_write:read_write
float read_imagef($READ $I image, int$N at) {
    return __read_float(__IMAGE(image), CLK_ADDRESS_NONE, (int3)(at.xy, $Z)).x;
}
void write_imagef($WRITE $I image, int$N at, float depth) {
    if (__can_write(__IMAGE(image), (int3)(at.xy, $Z)))
        __store(__IMAGE(image), (int3)(at.xy, $Z), (float4)depth);
}

// Queries.

@needs __opencl_c_images
@for F,FIELD in width:width channel_data_type:channel_type channel_order:channel_order
@for I in 1d 1d_buffer 1d_array 2d 2d_array 2d_depth 2d_array_depth 3d
@for A in read_only write_only read_write
int get_image_$F($A image${I}_t image) { return __IMAGE(image)->$FIELD; }

@needs __opencl_c_images
@for I in 2d 2d_array 2d_depth 2d_array_depth
@for A in read_only write_only read_write
int get_image_height($A image${I}_t image) { return __IMAGE(image)->height; }
int2 get_image_dim($A image${I}_t image) { return (int2)(__IMAGE(image)->width, __IMAGE(image)->height); }

@needs __opencl_c_images
@for A in read_only write_only read_write
int get_image_height($A image3d_t image) { return __IMAGE(image)->height; }
int get_image_depth($A image3d_t image) { return __IMAGE(image)->depth; }
int4 get_image_dim($A image3d_t image) { return (int4)(__last_position(__IMAGE(image)) + 1, 0); }

@needs __opencl_c_images
@for I in 1d_array 2d_array 2d_array_depth
@for A in read_only write_only read_write
size_t get_image_array_size($A image${I}_t image) { return __IMAGE(image)->layers; }
