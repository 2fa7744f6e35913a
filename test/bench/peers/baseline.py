"""A plain Python GPU exporter, standing for tools such as nvitop-exporter. Arguments: port, interval in seconds.

It reads the device fields that accelens reads, on a timer, into prometheus_client gauges. Fixed facts are read once,
an unsupported call is not repeated, and the blocking PCIe throughput call is avoided by using GPM.
"""

import sys
import time

import pynvml as nv
from prometheus_client import Gauge, start_http_server

LANES = {"sm": 2, "occupancy": 3, "int": 4, "tensor": 5, "dram": 10, "fp64": 11, "fp32": 12, "fp16": 13}
TRAFFIC = {"pcie_tx": 20, "pcie_rx": 21, "nvlink_rx": 60, "nvlink_tx": 61}
REASONS = {"application_clocks": 2, "power_cap": 4, "hw_slowdown": 8, "sync_boost": 16, "sw_thermal": 32,
           "hw_thermal": 64, "power_brake": 128, "display_clocks": 256}
FIELDS = {"memory_temperature": 82, "ecc_corrected": 3, "ecc_uncorrected": 4, "pcie_replays": 94, "nvlink_crc_flit": 38,
          "nvlink_crc_data": 45, "nvlink_replay": 52, "nvlink_recovery": 59, "nvlink_ecc": 160}
ALL_LINKS = 0xFFFFFFFF

SCALARS = {
    "power_milliwatts": nv.nvmlDeviceGetPowerUsage,
    "power_limit_milliwatts": nv.nvmlDeviceGetEnforcedPowerLimit,
    "energy_millijoules": nv.nvmlDeviceGetTotalEnergyConsumption,
    "temperature_celsius": lambda h: nv.nvmlDeviceGetTemperature(h, nv.NVML_TEMPERATURE_GPU),
    "sm_clock_mhz": lambda h: nv.nvmlDeviceGetClockInfo(h, nv.NVML_CLOCK_SM),
    "memory_clock_mhz": lambda h: nv.nvmlDeviceGetClockInfo(h, nv.NVML_CLOCK_MEM),
    "video_clock_mhz": lambda h: nv.nvmlDeviceGetClockInfo(h, nv.NVML_CLOCK_VIDEO),
    "fan_percent": nv.nvmlDeviceGetFanSpeed,
    "performance_state": nv.nvmlDeviceGetPerformanceState,
    "encoder_percent": lambda h: nv.nvmlDeviceGetEncoderUtilization(h)[0],
    "decoder_percent": lambda h: nv.nvmlDeviceGetDecoderUtilization(h)[0],
    "jpeg_percent": lambda h: nv.nvmlDeviceGetJpgUtilization(h)[0],
    "ofa_percent": lambda h: nv.nvmlDeviceGetOfaUtilization(h)[0],
    "pcie_generation": nv.nvmlDeviceGetCurrPcieLinkGeneration,
    "pcie_width": nv.nvmlDeviceGetCurrPcieLinkWidth,
}
FIXED = {
    "max_sm_clock_mhz": lambda h: nv.nvmlDeviceGetMaxClockInfo(h, nv.NVML_CLOCK_SM),
    "max_memory_clock_mhz": lambda h: nv.nvmlDeviceGetMaxClockInfo(h, nv.NVML_CLOCK_MEM),
    "pcie_max_generation": nv.nvmlDeviceGetMaxPcieLinkGeneration,
    "pcie_max_width": nv.nvmlDeviceGetMaxPcieLinkWidth,
}

gauges = {}


class Gpu:
    def __init__(self, index):
        self.handle = nv.nvmlDeviceGetHandleByIndex(index)
        self.labels = {"index": str(index), "uuid": nv.nvmlDeviceGetUUID(self.handle)}
        self.children = {}
        self.pids = set()
        self.last_seen = 0
        self.samples = [nv.nvmlGpmSampleAlloc(), nv.nvmlGpmSampleAlloc()]
        nv.nvmlGpmSampleGet(self.handle, self.samples[1])
        self.set("info", 1, model=nv.nvmlDeviceGetName(self.handle), driver=nv.nvmlSystemGetDriverVersion())
        for name, read in FIXED.items():
            self.set(name, read(self.handle))
        self.scalars = dict(SCALARS)

    def set(self, name, value, **extra):
        key = (name, *extra.values())
        if key not in self.children:
            if name not in gauges:
                gauges[name] = Gauge(f"gpu_{name}", name.replace("_", " "), [*self.labels, *extra])
            self.children[key] = gauges[name].labels(**self.labels, **extra)
        self.children[key].set(value)

    def sample(self):
        handle = self.handle
        for name, read in list(self.scalars.items()):
            try:
                self.set(name, read(handle))
            except nv.NVMLError_NotSupported:
                del self.scalars[name]
        rates = nv.nvmlDeviceGetUtilizationRates(handle)
        self.set("utilization_percent", rates.gpu)
        self.set("memory_utilization_percent", rates.memory)
        memory = nv.nvmlDeviceGetMemoryInfo(handle, nv.nvmlMemory_v2)
        for part in ("used", "total", "reserved"):
            self.set(f"memory_{part}_bytes", getattr(memory, part))
        for name, value in zip(("sessions", "fps", "latency_us"), nv.nvmlDeviceGetEncoderStats(handle)):
            self.set(f"encoder_{name}", value)
        for name, value in zip(("corrected", "uncorrected", "pending", "failed"), nv.nvmlDeviceGetRemappedRows(handle)):
            self.set(f"remapped_rows_{name}", value)
        mask = nv.nvmlDeviceGetCurrentClocksEventReasons(handle)
        for reason, bit in REASONS.items():
            self.set("throttled", bool(mask & bit), reason=reason)
        values = nv.nvmlDeviceGetFieldValues(handle, [*FIELDS.values(), (138, ALL_LINKS), (139, ALL_LINKS)])
        for name, field in zip([*FIELDS, "nvlink_tx_kib", "nvlink_rx_kib"], values):
            if field.nvmlReturn == nv.NVML_SUCCESS:
                self.set(name, field.value.uiVal if field.valueType == 1 else field.value.ullVal)
        self.sample_lanes()
        self.sample_processes()

    def sample_lanes(self):
        self.samples.reverse()
        nv.nvmlGpmSampleGet(self.handle, self.samples[1])
        request = nv.c_nvmlGpmMetricsGet_t()
        request.version = nv.NVML_GPM_METRICS_GET_VERSION
        request.sample1, request.sample2 = self.samples
        wanted = {**LANES, **TRAFFIC}
        request.numMetrics = len(wanted)
        for metric, metric_id in zip(request.metrics, wanted.values()):
            metric.metricId = metric_id
        nv.nvmlGpmMetricsGet(request)
        for name, metric in zip(wanted, request.metrics):
            if metric.nvmlReturn != nv.NVML_SUCCESS:
                continue
            if name in LANES:
                self.set("lane_percent", metric.value, lane=name)
            else:
                self.set(f"{name}_mib_per_second", metric.value)

    def sample_processes(self):
        running = nv.nvmlDeviceGetComputeRunningProcesses(self.handle) + nv.nvmlDeviceGetGraphicsRunningProcesses(self.handle)
        try:
            used = nv.nvmlDeviceGetProcessUtilization(self.handle, self.last_seen)
        except nv.NVMLError_NotFound:
            used = []
        self.last_seen = max((sample.timeStamp for sample in used), default=self.last_seen)
        percent = {sample.pid: sample.smUtil for sample in used}
        for process in running:
            self.set("process_memory_bytes", process.usedGpuMemory or 0, pid=process.pid)
            self.set("process_sm_percent", percent.get(process.pid, 0), pid=process.pid)
        pids = {process.pid for process in running}
        for pid in self.pids - pids:
            for name in ("process_memory_bytes", "process_sm_percent"):
                gauges[name].remove(*self.labels.values(), pid)
                del self.children[name, pid]
        self.pids = pids


def main(port, interval):
    nv.nvmlInit()
    gpus = [Gpu(index) for index in range(nv.nvmlDeviceGetCount())]
    start_http_server(port, "127.0.0.1")
    time.sleep(0.11)  # GPM samples must be over 100 ms apart.
    while True:
        for gpu in gpus:
            gpu.sample()
        time.sleep(interval)


main(int(sys.argv[1]), float(sys.argv[2]))
