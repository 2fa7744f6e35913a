import { option, type ValueType } from "../../common/settings/setting.ts";

export interface ListenAddress {
  /** Every interface when left out. */
  host?: string;
  port: number;
}

const address: ValueType<ListenAddress> = {
  accepts: "[HOST]:PORT, such as :9430, 127.0.0.1:9430 or [::1]:9430",
  parse(text) {
    const [, bracketed, plain, port] =
      /^(?:(?:\[([\da-f:.]+(?:%\w+)?)\]|([\w.-]*)):)?(\d{1,5})$/i.exec(text.trim()) ?? [];
    return Number(port) <= 65_535 ? { host: bracketed ?? (plain || undefined), port: Number(port) } : undefined;
  },
};

export const listen = option({
  flag: "listen",
  placeholder: "[HOST]:PORT",
  help: "where to serve; without a host, on every interface",
  type: address,
  default: ":9430",
});
