/**
 * The keys of `Device.extras`: readings that only another exporter's names show. A source takes one only when it is
 * in `SourceContext.extras`, so one that nobody has asked for costs no driver call. Values are in base units, and
 * modes are the driver's own numbers.
 */
export type ExtraReading =
  | "bar1TotalBytes"
  | "bar1UsedBytes"
  | "bar1FreeBytes"
  | "instantPowerWatts"
  | "minPowerLimitWatts"
  | "maxPowerLimitWatts"
  | "defaultPowerLimitWatts"
  | "boardLimitSeconds"
  | "lowUtilizationSeconds"
  | "reliabilitySeconds"
  | "shutdownCelsius"
  | "maxCoreCelsius"
  | "maxMemoryCelsius"
  | "computeMode"
  | "persistenceMode"
  | "confidentialMode"
  | "virtualizationMode"
  | "eccMode"
  | "pendingEccMode"
  | "migMode"
  | "autoBoost"
  | "vgpuLicensed"
  | "deviceCount"
  | "libraryVersion"
  | "brand"
  | "computeCapability"
  | "oemInforomVersion"
  | "eccInforomVersion"
  | "powerInforomVersion"
  | "inforomImageVersion";
