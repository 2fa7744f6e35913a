/** Where frameworks put rendezvous and side channels by default. A stray connection to one can end a job. */
export const SIDE_CHANNELS: ReadonlyMap<number, string> = new Map([
  [29500, "PyTorch's rendezvous"],
  [29400, "PyTorch's elastic rendezvous"],
  [29501, "vLLM's multi-node rendezvous"],
  [29550, "vLLM's data-parallel RPC"],
  [5557, "KV events"],
  [5600, "NIXL's side channel"],
  [28028, "NCCL's RAS"],
]);

/** Flags that move one, with `_` written as `-`. Each takes a port, an address or JSON that holds them. */
export const SIDE_CHANNEL_FLAGS: readonly string[] = [
  "--master-port",
  "--main-process-port",
  "--rdzv-endpoint",
  "--dist-url",
  "--init-method",
  "--dist-init-addr",
  "--nccl-init-addr",
  "--nccl-port",
  "--coordinator-address",
  "--data-parallel-rpc-port",
  "-dpp",
  "--disaggregation-bootstrap-port",
  "--kv-events-config",
  "--kv-transfer-config",
];

export const SIDE_CHANNEL_VARIABLES: readonly string[] = [
  "MASTER_PORT",
  "PET_MASTER_PORT",
  "PET_RDZV_ENDPOINT",
  "JAX_COORDINATOR_ADDRESS",
  "NCCL_COMM_ID",
  "NCCL_RAS_ADDR",
  "VLLM_DP_MASTER_PORT",
  "VLLM_NIXL_SIDE_CHANNEL_PORT",
  "DYN_VLLM_KV_EVENT_PORT",
];

export const AGENT_PORT = 9430;

export function isConventional(port: number): boolean {
  return [2112, 8000, 8001, 8002, 8080, 8081, 9090, 9091].includes(port) || (port >= 9100 && port <= 9999);
}

export type PortRange = readonly [first: number, last: number];

export const DEFAULT_EPHEMERAL: PortRange = [32768, 60999];

/** From the text of `ip_local_port_range`. */
export function parseEphemeral(text = ""): PortRange {
  const [, first, last] = /^(\d{1,5})\s+(\d{1,5})\s*$/.exec(text) ?? [];
  return first ? [Number(first), Number(last)] : DEFAULT_EPHEMERAL;
}
