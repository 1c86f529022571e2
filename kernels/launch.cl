// As little as a kernel can do and still show that every launch ran.
kernel void count(global uint *launches)
{
    *launches += 1;
}
