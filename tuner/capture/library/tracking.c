/* Follows the program's allocations, textures, graph captures and modules. */
#include <stdlib.h>
#include <string.h>

#include "tuner/capture/library/library.h"

#define MANAGED "managed memory"
#define HOST "host-mapped memory"
#define MAPPED "memory mapped through the virtual memory API"

/* The number of allocations that start at or before the address. */
static size_t count_up_to(const at_watch *watch, uint64_t address)
{
    size_t low = 0;
    size_t high = watch->allocations.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (watch->allocations.items[middle].address <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const at_allocation *at_find_allocation(const at_watch *watch, uint64_t address)
{
    const size_t count = count_up_to(watch, address);
    const at_allocation *last = count > 0 ? &watch->allocations.items[count - 1] : NULL;
    return last && address - last->address < last->size_bytes ? last : NULL;
}

/* Forgets those that overlap the range, which also clears what a destroyed context left behind. */
static void forget(at_watch *watch, uint64_t address, uint64_t size_bytes)
{
    const size_t end = count_up_to(watch, address + size_bytes - 1);
    at_allocation *items = watch->allocations.items;
    size_t start = end;
    while (start > 0 && items[start - 1].address + items[start - 1].size_bytes > address) {
        start--;
    }
    if (start < end) {
        memmove(items + start, items + end, (watch->allocations.count - end) * sizeof *items);
        watch->allocations.count -= end - start;
    }
}

static void add(at_watch *watch, uint64_t address, uint64_t size_bytes, const char *unsupported)
{
    if (size_bytes == 0) {
        return;
    }
    forget(watch, address, size_bytes);
    const size_t place = count_up_to(watch, address);
    AT_APPEND(watch->allocations, (at_allocation){0});
    at_allocation *items = watch->allocations.items;
    memmove(items + place + 1, items + place,
            (watch->allocations.count - 1 - place) * sizeof *items);
    items[place] = (at_allocation){address, size_bytes, unsupported};
}

static void forget_texture(at_watch *watch, uint64_t handle)
{
    for (size_t i = 0; i < watch->textures.count; i++) {
        if (watch->textures.items[i] == handle) {
            watch->textures.items[i] = watch->textures.items[--watch->textures.count];
            return;
        }
    }
}

#define CALL(name) CUPTI_DRIVER_TRACE_CBID_##name
#define OF(name) ((const name##_params *)parameters)

/* The parameters of a call's per-thread-stream twin, NAME_ptsz, are laid out the same. */
static void track_memory(at_watch *watch, CUpti_CallbackId id, const void *parameters)
{
    switch (id) {
    case CALL(cuMemAlloc_v2):
        add(watch, *OF(cuMemAlloc_v2)->dptr, OF(cuMemAlloc_v2)->bytesize, NULL);
        break;
    case CALL(cuMemAllocPitch_v2):
        add(watch, *OF(cuMemAllocPitch_v2)->dptr,
            *OF(cuMemAllocPitch_v2)->pPitch * OF(cuMemAllocPitch_v2)->Height, NULL);
        break;
    case CALL(cuMemAllocAsync):
    case CALL(cuMemAllocAsync_ptsz):
        add(watch, *OF(cuMemAllocAsync)->dptr, OF(cuMemAllocAsync)->bytesize, NULL);
        break;
    case CALL(cuMemAllocFromPoolAsync):
    case CALL(cuMemAllocFromPoolAsync_ptsz):
        add(watch, *OF(cuMemAllocFromPoolAsync)->dptr, OF(cuMemAllocFromPoolAsync)->bytesize, NULL);
        break;
    case CALL(cuMemAllocManaged):
        add(watch, *OF(cuMemAllocManaged)->dptr, OF(cuMemAllocManaged)->bytesize, MANAGED);
        break;
    case CALL(cuMemAllocHost_v2):
        add(watch, (uint64_t)*OF(cuMemAllocHost_v2)->pp, OF(cuMemAllocHost_v2)->bytesize, HOST);
        break;
    case CALL(cuMemHostAlloc):
        add(watch, (uint64_t)*OF(cuMemHostAlloc)->pp, OF(cuMemHostAlloc)->bytesize, HOST);
        break;
    case CALL(cuMemHostRegister_v2):
        add(watch, (uint64_t)OF(cuMemHostRegister_v2)->p, OF(cuMemHostRegister_v2)->bytesize, HOST);
        break;
    case CALL(cuMemMap):
        add(watch, OF(cuMemMap)->ptr, OF(cuMemMap)->size, MAPPED);
        break;
    case CALL(cuMemFree_v2):
        forget(watch, OF(cuMemFree_v2)->dptr, 1);
        break;
    case CALL(cuMemFreeAsync):
    case CALL(cuMemFreeAsync_ptsz):
        forget(watch, OF(cuMemFreeAsync)->dptr, 1);
        break;
    case CALL(cuMemFreeHost):
        forget(watch, (uint64_t)OF(cuMemFreeHost)->p, 1);
        break;
    case CALL(cuMemHostUnregister):
        forget(watch, (uint64_t)OF(cuMemHostUnregister)->p, 1);
        break;
    case CALL(cuMemUnmap):
        forget(watch, OF(cuMemUnmap)->ptr, OF(cuMemUnmap)->size);
        break;
    case CALL(cuTexObjectCreate):
        AT_APPEND(watch->textures, *OF(cuTexObjectCreate)->pTexObject);
        break;
    case CALL(cuSurfObjectCreate):
        AT_APPEND(watch->textures, *OF(cuSurfObjectCreate)->pSurfObject);
        break;
    case CALL(cuTexObjectDestroy):
        forget_texture(watch, OF(cuTexObjectDestroy)->texObject);
        break;
    case CALL(cuSurfObjectDestroy):
        forget_texture(watch, OF(cuSurfObjectDestroy)->surfObject);
        break;
    default:
        break;
    }
}

void at_track_call(at_watch *watch, CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    const char *name = call->functionName;
    const bool begins = at_starts_with(name, "cuStreamBeginCapture") ||
                        at_starts_with(name, "cuStreamBeginRecapture");
    const bool ends = at_starts_with(name, "cuStreamEndCapture");
    if (!begins && !ends && !at_starts_with(name, "cuMem") && !strstr(name, "Object")) {
        return;
    }
    const CUresult result = *(const CUresult *)call->functionReturnValue;
    pthread_mutex_lock(&watch->lock);
    if (result == CUDA_SUCCESS) {
        watch->open_graph_captures += begins - ends;
        track_memory(watch, id, call->functionParams);
    } else if (ends && (result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
                        result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)) {
        watch->open_graph_captures--;
    }
    pthread_mutex_unlock(&watch->lock);
}

void at_track_module(at_watch *watch, CUpti_CallbackId id, const CUpti_ModuleResourceData *module)
{
    pthread_mutex_lock(&watch->lock);
    size_t kept = 0;
    for (size_t i = 0; i < watch->cubins.count; i++) {
        if (watch->cubins.items[i].module_id == module->moduleId) {
            free(watch->cubins.items[i].bytes);
        } else {
            watch->cubins.items[kept++] = watch->cubins.items[i];
        }
    }
    watch->cubins.count = kept;
    void *copy = id == CUPTI_CBID_RESOURCE_MODULE_LOADED && module->pCubin
                     ? malloc(module->cubinSize)
                     : NULL;
    if (copy) {
        memcpy(copy, module->pCubin, module->cubinSize);
        AT_APPEND(watch->cubins, (at_loaded_cubin){copy, module->cubinSize, module->moduleId});
    }
    pthread_mutex_unlock(&watch->lock);
}
