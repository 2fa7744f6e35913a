import { createSecureContext, type SecureContext } from "node:tls";
import { messageOf } from "../../../common/errors.ts";
import { type Setting, type Settings, UsageError } from "../../../common/settings/setting.ts";
import { readTextFile } from "../../../common/text-file.ts";
import { fromCaFile, fromCertFile, fromKeyFile, fromPasswordFile, fromUser } from "./settings.ts";

export interface Credentials {
  /** `user:password`. */
  auth?: string;
  secureContext?: SecureContext;
}

export function readCredentials(setting: Settings): Credentials {
  const read = (named: Setting<string | undefined>): string | undefined => {
    const file = setting(named);
    try {
      return file === undefined ? undefined : readTextFile(file);
    } catch (error) {
      throw new UsageError(`--${named.flag}: ${messageOf(error)}`);
    }
  };
  const user = setting(fromUser);
  const password = read(fromPasswordFile)?.replace(/^\n+|(?<!\n)\n+$/g, "") ?? process.env.ACCELENS_FROM_PASSWORD;
  if (password?.includes("\ufffd")) {
    throw new UsageError("the password for --from-user is not UTF-8; save its file as UTF-8");
  }
  if ((user === undefined) !== (password === undefined)) {
    throw new UsageError("--from-user goes with --from-password-file or ACCELENS_FROM_PASSWORD");
  }
  const [ca, cert, key] = [fromCaFile, fromCertFile, fromKeyFile].map(read);
  if ((cert === undefined) !== (key === undefined)) throw new UsageError("--from-cert-file goes with --from-key-file");
  if (ca !== undefined && !ca.includes("-----BEGIN"))
    throw new UsageError("--from-ca-file accepts a file of PEM certificates");
  try {
    return {
      auth: user && `${user}:${password}`,
      secureContext: ca || cert ? createSecureContext({ ca, cert, key }) : undefined,
    };
  } catch (error) {
    throw new UsageError(
      `--from-cert-file and --from-key-file accept a PEM certificate and its key: ${messageOf(error)}`,
    );
  }
}
