// Our declarations against NVIDIA's own: its header, and a real build of its library.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import * as constants from "../../native-bindings/nvml/constants.ts";
import { NvmlLibrary } from "../../native-bindings/nvml/library.ts";
import { STRUCTS, VERSION_WORDS } from "../../native-bindings/nvml/structs.ts";
import { SYMBOLS, type SymbolName } from "../../native-bindings/nvml/symbols.ts";
import { environment, MAIN } from "../support/command.ts";
import { scratch, start } from "../support/processes.ts";
import { lacks, tool } from "../support/tools.ts";

const arm = process.arch === "arm64";
const HEADER = `nvml-header/targets/${arm ? "sbsa" : "x86_64"}-linux/include/nvml.h`;
const REAL_LIBRARY = `libnvidia-ml/usr/lib/${arm ? "aarch64" : "x86_64"}-linux-gnu/nvidia/current/libnvidia-ml.so.1`;

const PREFIXES = {
  ERROR: "NVML_ERROR_",
  FIELD: "NVML_FI_DEV_",
  VALUE_TYPE: "NVML_VALUE_TYPE_",
  GPM_METRIC: "NVML_GPM_METRIC_",
  ARCHITECTURE: "NVML_DEVICE_ARCH_",
  THROTTLE: "nvmlClocksThrottleReason",
  EVENT_TYPE: "nvmlEventType",
  FABRIC: "NVML_GPU_FABRIC_",
  NVML: "NVML_",
};

/** The compiler's complaints about a `main` with these statements, and the program. */
function compile(statements: string[], ...options: string[]) {
  const file = join(scratch(), "check.c");
  const includes = ["stddef.h", "stdio.h", "nvml.h"].map((header) => `#include <${header}>`);
  writeFileSync(file, [...includes, "int main(void) {", ...statements, "}"].join("\n"));
  const strict = ["-Werror=int-conversion", "-Werror=implicit-function-declaration", "-Wno-deprecated-declarations"];
  const header = ["-DNVML_NO_UNVERSIONED_FUNC_DEFS", `-I${dirname(tool(HEADER))}`];
  const { stderr } = spawnSync("cc", [...strict, ...header, ...options, file, "-o", `${file}.out`]);
  return { errors: String(stderr), program: `${file}.out` };
}

/** What the C compiler makes of each expression. */
function evaluate(expressions: string[]) {
  const { errors, program } = compile(expressions.map((one) => `printf("%lld\\n", (long long)(${one}));`));
  expect(errors).toBe("");
  const values = String(execFileSync(program)).split("\n");
  return Object.fromEntries(expressions.map((expression, at) => [expression, Number(values[at])]));
}

describe.skipIf(lacks(HEADER))("NVIDIA's nvml.h", () => {
  it("has our struct sizes, offsets and version words", () => {
    const ours: Record<string, number> = { ...VERSION_WORDS };
    for (const [struct, { size, ...offsets }] of Object.entries(STRUCTS)) {
      // This one grows with each release, and our buffer has room for twice the size that we know.
      if (struct === "nvmlGpmMetricsGet_t") ours[`sizeof(${struct}) <= ${2 * size}`] = 1;
      else ours[`sizeof(${struct})`] = size;
      for (const [field, offset] of Object.entries(offsets)) ours[`offsetof(${struct}, ${field})`] = offset;
    }
    expect(evaluate(Object.keys(ours))).toEqual(ours);
  });

  it("has our constants", () => {
    const tables = Object.entries(constants).filter(([, table]) => typeof table === "object");
    const ours = Object.fromEntries(
      tables.flatMap(([table, values]) =>
        Object.entries(values).map(([name, value]) => [PREFIXES[table] + name, value]),
      ),
    );
    expect(evaluate(Object.keys(ours))).toEqual(ours);
  });

  it("declares each function with as many parameters as we pass, and pointers where we pass them", () => {
    const call = (name: string, parameters: readonly string[]) =>
      `${name}(${parameters.map((type) => (type === "void *" || type === "uintptr_t" ? "(void *)8" : "1"))});`;
    const check = (calls: string[]) => compile(calls, "-fsyntax-only").errors;
    expect(check(Object.entries(SYMBOLS).map(([name, parameters]) => call(name, parameters)))).toBe("");
    expect(check([call("nvmlDeviceGetClockInfo", ["uintptr_t", "void *", "uint32_t"])])).toContain("error");
  });
});

describe.skipIf(lacks(REAL_LIBRARY))("Debian's real libnvidia-ml.so.1, with no GPU behind it", () => {
  it("has every symbol that we call, but for those that came with later drivers", () => {
    const library = new NvmlLibrary(tool(REAL_LIBRARY));
    const driver = Number(library.version("nvmlSystemGetNVMLVersion")?.split(".")[1]);
    const missing = (Object.keys(SYMBOLS) as SymbolName[]).filter((name) => !library.has(name));
    expect(driver).toBeGreaterThanOrEqual(535);
    const cameWith = {
      nvmlDeviceGetC2cModeInfoV: 545,
      nvmlDeviceGetGpuFabricInfoV: 550,
      nvmlDeviceGetProcessesUtilizationInfo: 550,
      nvmlDeviceGetTemperatureV: 570,
    };
    expect(missing.filter((name) => !(cameWith[name] > driver))).toEqual([]);
  });

  it.skipIf(existsSync("/proc/driver/nvidia/version"))("makes doctor say that the driver is not loaded", async () => {
    // With root's capabilities, the library would create /dev/nvidiactl and try to load the kernel module.
    const powerless = process.getuid?.() === 0 ? ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] : [];
    const [command, ...args] = [...powerless, process.execPath, MAIN, "doctor", "--nvml-library", tool(REAL_LIBRARY)];
    const { stdout } = await start(command, args, { env: environment() }).exited;
    expect(stdout).toMatch(/nvml\s+failed\s+the NVIDIA driver is not loaded/);
    expect(stdout).toContain("modprobe");
  });
});
