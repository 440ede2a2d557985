export const DASHES = "– –";

const AGES = [[86400, "d"], [3600, "h"], [60, "min"]];

/** 75 → "1:15"; 3675 → "1:01:15" */
export function stopwatch(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  const two = (number) => String(number).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

export function duration(seconds) {
  const [size, unit] = AGES.find(([size]) => seconds >= size) ?? [1, "s"];
  return `${Math.floor(Math.max(0, seconds) / size)} ${unit}`;
}

/** 27900 → "7 h 45 min" */
export function longDuration(seconds) {
  const rest = seconds % 3600;
  if (seconds < 3600) return duration(seconds);
  return `${Math.floor(seconds / 3600)} h${rest >= 60 ? ` ${duration(rest)}` : ""}`;
}

/** "65–88", or one number if both ends read alike. */
export const span = (low, high) => (low === high ? low : `${low}–${high}`);

export const ago = (seconds) => (seconds < 60 ? "just now" : `${duration(seconds)} ago`);

export function sentence(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

export function percent(share) {
  if (share < 0.005) return "<1%";
  return share > 0.995 && share < 1 ? ">99%" : `${Math.round(share * 100)}%`;
}

function dates(options) {
  const format = new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options });
  return (seconds) => format.format(seconds * 1000);
}

const TIME = { hour: "2-digit", minute: "2-digit" };
export const clockTime = dates(TIME);
export const day = dates({ day: "numeric", month: "short" });
export const dayAndTime = dates({ weekday: "short", ...TIME });
export const moment = dates({ day: "numeric", month: "short", ...TIME, second: "2-digit" });
