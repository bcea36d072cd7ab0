#pragma once

// The destination of an emulated copy holds NaNs until its thread waits for it.

#include <cstddef>

void __pipeline_memcpy_async(void* to_shared, const void* from_global, std::size_t bytes);
void __pipeline_commit();
void __pipeline_wait_prior(std::size_t batches_left);
