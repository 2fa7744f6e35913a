import type { DriverFacts, GpuIdentity } from "./messages.ts";

/** All that is known of a GPU that the driver counts but does not name. Its `uuid` is plainly not one. */
export function unidentified(index: number, driver: DriverFacts | undefined): GpuIdentity {
  const uuid = `unidentified-gpu${index}`;
  return {
    vendor: "nvidia",
    device: `gpu${index}`,
    uuid,
    index,
    card: uuid,
    memoryKind: "dedicated",
    laneSource: "none",
    driverVersion: driver?.driverVersion,
    cudaVersion: driver?.cudaVersion,
  };
}
