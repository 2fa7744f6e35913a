"""Prints what NVIDIA's nvidia-ml-py reads from the driver, as JSON in the shape and units of our devices."""

import json
import time

import pynvml as n

LANES = {
    "sm": n.NVML_GPM_METRIC_SM_UTIL,
    "tensor": n.NVML_GPM_METRIC_ANY_TENSOR_UTIL,
    "fp16": n.NVML_GPM_METRIC_FP16_UTIL,
    "fp32": n.NVML_GPM_METRIC_FP32_UTIL,
    "fp64": n.NVML_GPM_METRIC_FP64_UTIL,
    "int": n.NVML_GPM_METRIC_INTEGER_UTIL,
    "dram": n.NVML_GPM_METRIC_DRAM_BW_UTIL,
}
OTHERS = {
    "smOccupancy": n.NVML_GPM_METRIC_SM_OCCUPANCY,
    "graphicsEngineActive": n.NVML_GPM_METRIC_GRAPHICS_UTIL,
    "tx": n.NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC,
    "rx": n.NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC,
}
MEDIA = {
    "nvenc": n.nvmlDeviceGetEncoderUtilization,
    "nvdec": n.nvmlDeviceGetDecoderUtilization,
    "nvjpg": n.nvmlDeviceGetJpgUtilization,
    "ofa": n.nvmlDeviceGetOfaUtilization,
}
PROCESS_USE = {"utilization": "smUtil", "encoderUtilization": "encUtil", "decoderUtilization": "decUtil"}


def ask(function, *arguments):
    try:
        return function(*arguments)
    except n.NVMLError as error:
        if error.value not in (n.NVML_ERROR_NOT_SUPPORTED, n.NVML_ERROR_NOT_FOUND):
            raise


def times(value, factor):
    return None if value is None else value * factor


def field(gpu, field_id):
    [item] = n.nvmlDeviceGetFieldValues(gpu, [field_id])
    if item.nvmlReturn == n.NVML_SUCCESS:
        return item.value.uiVal if item.valueType == n.NVML_VALUE_TYPE_UNSIGNED_INT else item.value.ullVal


def gpm(take):
    older = ask(take, n.nvmlGpmSampleAlloc())
    if older is None:
        return {}
    time.sleep(0.11)
    request = n.c_nvmlGpmMetricsGet_t()
    request.version = n.NVML_GPM_METRICS_GET_VERSION
    request.sample1, request.sample2 = older, take(n.nvmlGpmSampleAlloc())
    wanted = LANES | OTHERS
    request.numMetrics = len(wanted)
    for item, metric in zip(request.metrics, wanted.values()):
        item.metricId = metric
    n.nvmlGpmMetricsGet(request)
    return {name: item.value for name, item in zip(wanted, request.metrics) if item.nvmlReturn == n.NVML_SUCCESS}


def activity(percent):
    return {
        "lanes": {lane: times(percent.get(lane), 0.01) for lane in LANES},
        **{name: times(percent.get(name), 0.01) for name in ("smOccupancy", "graphicsEngineActive")},
    }


def partitions(gpu):
    if (ask(n.nvmlDeviceGetMigMode, gpu) or [0])[0] != n.NVML_DEVICE_MIG_ENABLE:
        return None
    slots = range(n.nvmlDeviceGetMaxMigDeviceCount(gpu))
    found = []
    for device in filter(None, (ask(n.nvmlDeviceGetMigDeviceHandleByIndex, gpu, slot) for slot in slots)):
        instance = n.nvmlDeviceGetGpuInstanceId(device)
        memory = n.nvmlDeviceGetMemoryInfo(device, n.nvmlMemory_v2)
        found.append({
            "partition": str(instance),
            "uuids": [n.nvmlDeviceGetUUID(device)],
            "smCount": n.nvmlDeviceGetAttributes(device).multiprocessorCount,
            "memoryUsedBytes": memory.used,
            "memoryTotalBytes": memory.total,
            **activity(gpm(lambda sample: n.nvmlGpmMigSampleGet(gpu, instance, sample))),
        })
    return found


def processes(gpu):
    samples = {sample.pid: sample for sample in ask(n.nvmlDeviceGetProcessUtilization, gpu, 0) or []}
    return [
        {
            "pid": process.pid,
            "memoryBytes": process.usedGpuMemory,
            "partition": None if process.gpuInstanceId == 0xFFFFFFFF else str(process.gpuInstanceId),
            **{name: getattr(samples[process.pid], key) / 100 if samples else None for name, key in PROCESS_USE.items()},
        }
        for process in n.nvmlDeviceGetComputeRunningProcesses(gpu) + n.nvmlDeviceGetGraphicsRunningProcesses(gpu)
    ]


def ecc(gpu, scope):
    kinds = {"corrected": n.NVML_MEMORY_ERROR_TYPE_CORRECTED, "uncorrected": n.NVML_MEMORY_ERROR_TYPE_UNCORRECTED}
    return {name: ask(n.nvmlDeviceGetTotalEccErrors, gpu, kind, scope) for name, kind in kinds.items()}


def describe(gpu):
    def clocks(function, **more):
        kinds = {"core": n.NVML_CLOCK_SM, "memory": n.NVML_CLOCK_MEM} | more
        return {name: times(ask(function, gpu, kind), 1e6) for name, kind in kinds.items()}

    use = ask(n.nvmlDeviceGetUtilizationRates, gpu)
    memory = n.nvmlDeviceGetMemoryInfo(gpu, n.nvmlMemory_v2)
    reasons = n.nvmlDeviceGetCurrentClocksEventReasons(gpu)
    sessions, fps, latency = n.nvmlDeviceGetEncoderStats(gpu)
    rows = ask(n.nvmlDeviceGetRemappedRows, gpu)
    links = field(gpu, n.NVML_FI_DEV_NVLINK_LINK_COUNT)
    percent = gpm(lambda sample: n.nvmlGpmSampleGet(gpu, sample))
    device = activity(percent)
    device["lanes"] |= {lane: times((ask(function, gpu) or [None])[0], 0.01) for lane, function in MEDIA.items()}
    return device | {
        "uuid": n.nvmlDeviceGetUUID(gpu),
        "model": n.nvmlDeviceGetName(gpu),
        "serial": ask(n.nvmlDeviceGetSerial, gpu),
        "firmwareVersion": n.nvmlDeviceGetVbiosVersion(gpu),
        "driverVersion": n.nvmlSystemGetDriverVersion(),
        "minor": n.nvmlDeviceGetMinorNumber(gpu),
        "pciBusId": n.nvmlDeviceGetPciInfo(gpu).busId,
        "pciDeviceId": f"{n.nvmlDeviceGetPciInfo(gpu).pciDeviceId >> 16:04x}",
        "utilization": use and use.gpu / 100,
        "memoryUtilization": use and use.memory / 100,
        "memoryUsedBytes": memory.used,
        "memoryReservedBytes": memory.reserved,
        "memoryTotalBytes": memory.total,
        "powerWatts": n.nvmlDeviceGetPowerUsage(gpu) / 1000,
        "powerLimitWatts": n.nvmlDeviceGetEnforcedPowerLimit(gpu) / 1000,
        "temperatureCelsius": {
            "core": n.nvmlDeviceGetTemperatureV(gpu, n.NVML_TEMPERATURE_GPU),
            "memory": field(gpu, n.NVML_FI_DEV_MEMORY_TEMP),
        },
        "slowdownCelsius": ask(n.nvmlDeviceGetTemperatureThreshold, gpu, n.NVML_TEMPERATURE_THRESHOLD_SLOWDOWN),
        "clockHertz": clocks(n.nvmlDeviceGetClockInfo, video=n.NVML_CLOCK_VIDEO),
        "maxClockHertz": clocks(n.nvmlDeviceGetMaxClockInfo),
        "fanRatio": times(ask(n.nvmlDeviceGetFanSpeed, gpu), 0.01),
        "performanceState": n.nvmlDeviceGetPerformanceState(gpu),
        "throttled": {
            "power_cap": bool(reasons & n.nvmlClocksEventReasonSwPowerCap),
            "hw_slowdown": bool(reasons & n.nvmlClocksEventReasonHwSlowdown),
            "sw_thermal": bool(reasons & n.nvmlClocksEventReasonSwThermalSlowdown),
            "hw_thermal": bool(reasons & n.nvmlClocksEventReasonHwThermalSlowdown),
        },
        "encoder": {"sessions": sessions, "framesPerSecond": fps, "latencySeconds": latency / 1e6 if sessions else None},
        "pcie": {
            "generation": n.nvmlDeviceGetCurrPcieLinkGeneration(gpu),
            "maxGeneration": n.nvmlDeviceGetMaxPcieLinkGeneration(gpu),
            "width": n.nvmlDeviceGetCurrPcieLinkWidth(gpu),
            "maxWidth": n.nvmlDeviceGetMaxPcieLinkWidth(gpu),
            "txBytesPerSecond": n.nvmlDeviceGetPcieThroughput(gpu, n.NVML_PCIE_UTIL_TX_BYTES) * 1024,
            "rxBytesPerSecond": n.nvmlDeviceGetPcieThroughput(gpu, n.NVML_PCIE_UTIL_RX_BYTES) * 1024,
        },
        "nvlink": links and {
            "links": links,
            "linksUp": sum(n.nvmlDeviceGetNvLinkState(gpu, link) for link in range(links)),
            "txBytesPerSecond": times(percent.get("tx"), 2**20),
            "rxBytesPerSecond": times(percent.get("rx"), 2**20),
        },
        "remappedRows": rows and {
            "corrected": rows[0],
            "uncorrected": rows[1],
            "pending": bool(rows[2]),
            "failed": bool(rows[3]),
        },
        "retiredPages": {
            "corrected": field(gpu, n.NVML_FI_DEV_RETIRED_SBE),
            "uncorrected": field(gpu, n.NVML_FI_DEV_RETIRED_DBE),
        },
        "lifetimeEccErrors": ecc(gpu, n.NVML_AGGREGATE_ECC),
        "counters": {
            "energyJoules": n.nvmlDeviceGetTotalEnergyConsumption(gpu) / 1000,
            "eccErrors": ecc(gpu, n.NVML_VOLATILE_ECC),
            "pcieReplays": n.nvmlDeviceGetPcieReplayCounter(gpu),
            "nvlinkErrors": {
                "crc_flit": field(gpu, n.NVML_FI_DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL),
                "replay": field(gpu, n.NVML_FI_DEV_NVLINK_REPLAY_ERROR_COUNT_TOTAL),
            },
        },
        "partitions": partitions(gpu),
        "processes": processes(gpu),
    }


n.nvmlInit()
print(json.dumps([describe(n.nvmlDeviceGetHandleByIndex(index)) for index in range(n.nvmlDeviceGetCount())]))
