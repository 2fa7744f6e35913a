import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { busyNode } from "../apps/top/busy-node.ts";
import { simulateNvml } from "../simulators/nvml/index.ts";
import { serve } from "../support/command.ts";
import { descendantsOf, eventually, freePort, scratch, statOf } from "../support/processes.ts";
import { ACCELENS, inTmux, type Pane } from "../support/tmux.ts";
import { lacks } from "../support/tools.ts";
import { recordingOf, smSnapshots } from "../support/top.ts";

const TOP = `${ACCELENS} top`;

async function topPid(pane: Pane) {
  return descendantsOf(Number(await pane.format("#{pane_pid}")))[0];
}

/** The shell has its screen, cursor and mouse back, and a program that it starts finds the usual modes. */
async function expectRestored(pane: Pane) {
  const modes = "#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{wrap_flag}";
  await eventually(async () => expect(await pane.format(modes)).toBe("0 1 0 1"));
  await pane.run("stty -a | grep -ow -e -icanon -e icanon -e -echo -e echo | xargs echo modes");
  await pane.shows("modes icanon echo");
}

describe.skipIf(lacks("tmux")).concurrent("top in tmux", () => {
  it("follows keys, clicks and resizes", () =>
    inTmux(`${TOP} --demo`, {}, async (pane) => {
      await pane.shows(/DEMO.*gpu0 Demo GPU.*\[1 All\].*╭ host.*[⠁-⣿].*q quit/s);
      await pane.keys("Right");
      await pane.shows("[2 Compute]");
      await pane.keys("Left", "Left");
      await pane.shows(/\[8 Health\].*● demo +ok/s);
      await pane.click("3 Memory");
      await pane.click("[x] gpu0");
      await pane.click("[x] RAM");
      expect((await pane.shows("[ ] RAM")).split("[3 Memory]")[1].match(/(?<=╭ (\S )?)\w+/g)).toEqual(["gpu1"]);
      await pane.type("6/train\r");
      await pane.hides(/decode-0 +pod/);
      await pane.keys("Enter");
      await pane.shows("train-0 on gpu0");
      await pane.keys("Escape");
      await pane.shows(/train-0 +pod/);
      await pane.type("1?");
      await pane.shows("reset the session energy");
      await pane.click("Esc close");
      await pane.keys("Space");
      await pane.shows("PAUSED");
      for (const [columns, rows] of [
        [40, 10],
        [200, 50],
      ]) {
        await pane.tmux("resize-window", "-x", String(columns), "-y", String(rows));
        await pane.shows(new RegExp(`^.*DEMO.*\\n(.*\\n){${rows - 2}}q quit.*\\n$`));
      }
      await pane.keys("p");
      await pane.hides("PAUSED");
    }));

  it("copies through the terminal, and saves to a file", () =>
    inTmux(`env -u TMUX ${TOP} --demo --tab table`, {}, async (pane) => {
      await pane.shows(/gpu0 +SM/);
      await pane.click("[m Markdown]");
      // The messages on the screen pass after a few seconds, so we wait for what lasts.
      await eventually(async () =>
        expect(await pane.tmux("show-buffer")).toMatch(/^\| Source \(DEMO\) \| Series.*\| gpu0 \| SM \| [\d.]+% \|/s),
      );
      await pane.type("cI");
      await eventually(() => {
        const saved = readdirSync(pane.folder).find((name) => name.endsWith(".txt"))!;
        expect(readFileSync(join(pane.folder, saved), "utf8")).toMatch(/^Time: .*Devices: 2/s);
      });
    }));

  const crash = join(scratch(), "crash.cjs");
  writeFileSync(crash, 'process.on("SIGUSR2", () => { throw new Error("a planted crash"); });');

  it.each([
    ["q", (pane: Pane) => pane.keys("q"), "status 0"],
    ["Ctrl-C", (pane: Pane) => pane.keys("C-c"), "status 0"],
    ["SIGTERM", async (pane: Pane) => process.kill(await topPid(pane), "SIGTERM"), "status 0"],
    ["a crash", async (pane: Pane) => process.kill(await topPid(pane), "SIGUSR2"), /Error: a planted crash.*status 1/s],
  ])("gives the terminal back after %s", (_how, end, result) =>
    inTmux(`NODE_OPTIONS='-r ${crash}' ${TOP} --demo; echo status $?`, {}, async (pane) => {
      await pane.shows("gpu1");
      await end(pane);
      await pane.shows(result);
      await expectRestored(pane);
    }),
  );

  it("gives the terminal back for Ctrl-Z, and takes it again after fg", () =>
    inTmux(`${TOP} --demo`, {}, async (pane) => {
      await pane.shows("gpu1");
      const pid = await topPid(pane);
      await pane.keys("C-z");
      await pane.shows("Stopped");
      expect(statOf(pid)?.[0]).toBe("T");
      await expectRestored(pane);
      await pane.tmux("resize-window", "-x", "90", "-y", "30");
      await pane.run("fg");
      await pane.shows(/^.*DEMO.* \d\d:\d\d:\d\d\n(.*\n){28}q quit/);
      await pane.keys("5");
      await pane.shows("[5 Engines]");
    }));

  it("answers keys while a driver hangs, and says why lanes are missing", () => {
    const driver = simulateNvml(["t4", "h100"]);
    driver.set(1, { fault: "hang", faultIn: "nvmlDeviceGetUtilizationRates" });
    return inTmux(`${TOP} --no-dcgm ${driver.args.join(" ")}; echo status $?`, {}, async (pane) => {
      await pane.shows("q quit");
      await pane.keys("2");
      await pane.shows("[2 Compute]");
      await pane.shows(/○ gpu0 Tesla T4.*✗ gpu1.*No lanes on gpu0: .*DCGM/s);
      await pane.keys("Q");
      await pane.shows("status 0");
    });
  });

  it("lists a fleet beside a silent and a refusing node, and opens a node with its history", async () => {
    const agent = await serve(["--demo", "-i", "200ms"]);
    const silent = createServer((socket) => socket.on("error", () => {})).listen(0, "127.0.0.1");
    await once(silent, "listening");
    const ports = [(silent.address() as AddressInfo).port, await freePort()];
    await eventually(async () =>
      expect(JSON.parse(await agent.get("/api/v1/history")).snapshots.length).toBeGreaterThan(12),
    );
    const from = [...ports.map((port) => `127.0.0.1:${port}`), agent.url];
    // Asked once a minute, so the line across the chart can only be the agent's history.
    await inTmux(
      `${TOP} -i 1m --window 2s ${from.map((one) => `--from ${one}`).join(" ")}`,
      { columns: 160 },
      async (pane) => {
        await pane.shows(/3 nodes.*connection refused.*demo .* \d\/2/s);
        await pane.type("/demo\r\r");
        await pane.shows(/gpu1 Demo GPU.*[⠁-⣿]{40}/s);
        await pane.keys("Escape");
        await pane.shows("3 nodes");
      },
    );
    silent.close();
    await agent.stop();
  });

  it("plays a recording with pause, seek and speed", () => {
    const file = recordingOf(smSnapshots(Array.from({ length: 601 }, (_, second) => Math.floor(second / 10) / 100)));
    return inTmux(`${TOP} --replay ${file}`, {}, async (pane) => {
      await pane.shows(/REPLAY.*playing 1×/s);
      await pane.type(" 0]]]");
      await pane.shows(/SM 3%.*paused 1× .* 30 s \/ 10m 0s/s);
      await pane.type("}}}}}}}}}++++ ");
      await pane.shows(/SM 60%.*ended 16×/s);
    });
  });

  it("draws names as text, in ASCII without colour when asked", () => {
    const file = recordingOf([busyNode(0, "\x1b]2;hijacked\x07\x1b[31m模型")]);
    return inTmux(`LC_ALL=C NO_COLOR=1 ${TOP} --replay ${file} --tab workloads`, {}, async (pane) => {
      expect(await pane.shows(/\* gpu0.*;hijacked.*q quit/s)).toMatch(/^[ -~\n]+$/);
      expect(await pane.screen("-e")).not.toMatch(/[[;](3[0-8]|9[0-7])[;m](?!\?{4})/);
      expect(await pane.format("#{pane_title}")).not.toContain("hijacked");
    });
  });
});
