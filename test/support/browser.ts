import { chromium, type Page } from "playwright-core";
import { tool } from "./tools.ts";

/** Opens `url` in a real Chromium. Requests to anywhere else are refused and listed. */
export async function inBrowser<T>(url: string, use: (page: Page) => Promise<T>) {
  const browser = await chromium.launch({
    executablePath: tool("chromium"),
    args: ["--disable-quic", "--disable-gpu"],
  });
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
    const errors: string[] = [];
    const outsideRequests: string[] = [];
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    page.on("pageerror", (error) => errors.push(error.message));
    await page.route("**/*", (route) => {
      const requested = route.request().url();
      if (requested === url || (url.startsWith("http") && new URL(requested).origin === new URL(url).origin)) {
        return route.continue();
      }
      outsideRequests.push(requested);
      return route.abort();
    });
    await page.goto(url);
    return { result: await use(page), errors, outsideRequests };
  } finally {
    await browser.close();
  }
}
