// Opens pages of bril-view in one headless Chromium, and holds each to silence: no error and no request.
//
// BRIL_VIEW and CHROMIUM name the two programs, if they are not on the PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after, before } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

let browser;
let folder;

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = process.env.PATH.split(delimiter).flatMap((it) => names.map((name) => join(it, name))).find(existsSync);
  return process.env.CHROMIUM ?? found ?? assert.fail("there is no Chromium on the PATH; set CHROMIUM");
}

before(async () => {
  folder = mkdtempSync(join(tmpdir(), "bril-view-"));
  browser = await chromium.launch({ executablePath: findChromium(), args: QUIET });
});

after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

/** Writes the page for a program in the text format, opens it, and lets `drive` use it. */
export async function visit(program, flags, drive, options = {}) {
  const file = join(folder, "page.html");
  execFileSync(process.env.BRIL_VIEW ?? "bril-view", ["-t", "-o", file, ...flags], { input: program, stdio: "pipe" });
  const address = pathToFileURL(file).href;
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, offline: true, ...options });
  const complaints = [];
  page.on("console", (message) => complaints.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => complaints.push(`error: ${error.message}`));
  page.on("request", (request) => request.url() === address || complaints.push(`request: ${request.url()}`));
  try {
    await page.goto(address);
    await drive(new Visitor(page));
  } finally {
    await page.close();
    assert.deepEqual(complaints, []);
  }
}

/** What a user can do. Selectors look only at the view that is on screen. */
class Visitor {
  constructor(page) {
    this.page = page;
  }

  find(selector) {
    return this.page.locator("main > section:not([hidden])").locator(selector);
  }

  async texts(selector) {
    return this.find(selector).allTextContents();
  }

  async sees(selector, ...expected) {
    assert.deepEqual(await this.texts(selector), expected);
  }

  async reads(selector, pattern) {
    assert.match((await this.texts(selector)).join("\n"), pattern);
  }

  async click(selector) {
    await this.find(selector).first().click();
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }
}
