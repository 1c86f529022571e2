// Makes the device use a buffer, so that the driver has to move it.
kernel void touch(global uint *words)
{
    words[0] += 1;
}
