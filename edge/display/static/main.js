// Addresses: #/ward, #/ward/devices, #/bed/NAME and #/bed/NAME/VIEW.

import { BedScreen } from "./bed/screen.js";
import { STALE_MS } from "./lib/link.js";
import { setup } from "./lib/server.js";
import { Shell } from "./shell.js";
import { WardScreen } from "./ward/screen.js";

const shell = new Shell(refresh);
let screen = null;
let onlyDevice = null;

function refresh() {
  if (screen) shell.show(screen.refresh(performance.now()));
}

// The watchdog. A timer that a message sets keeps its pace in a hidden tab; an interval does not.
function heard() {
  refresh();
  setTimeout(refresh, STALE_MS + 50);
}

function foundOnly(device) {
  if (location.hash) return;
  onlyDevice = device;
  route();
}

function route() {
  const [, area, ...rest] = location.hash.split("/");
  const named = area === "bed" ? rest.shift() : null;
  const device = setup.device ?? named ?? (area ? null : onlyDevice);
  if (!screen || screen.device !== device) {
    screen?.close();
    screen = device ? new BedScreen(device, shell, heard) : new WardScreen(shell, heard, foundOnly);
    shell.mount(screen);
  }
  screen.open(rest[0]);
  heard();
}

addEventListener("hashchange", route);
setInterval(refresh, 1000);
route();
