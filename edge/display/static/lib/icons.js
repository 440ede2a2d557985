import { svg } from "./dom.js";

const BELL = "M12 3a6 6 0 0 0-6 6v5l-2 3h16l-2-3V9a6 6 0 0 0-6-6zM10 20.5h4";
const PATHS = {
  monitor: "M2 13h4l2-4 3 11 4-17 2 10h5",
  trends: "M3 4v16h18M7 15l4-5 4 3 5-7",
  bell: BELL,
  paused: `${BELL}M3 3l18 18`,
  reset: "M4 12.5l5 5L20 6.5",
  assessment: "M8 5H5v16h14V5h-3M8 3h8v4H8zM9 12h6M9 16h4",
  menu: "M4 6h16M4 12h16M4 18h16",
  night: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  ward: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z",
  back: "M15 5l-7 7 7 7",
  muted: "M3 9v6h4l5 4V5L7 9zM16 9l6 6M22 9l-6 6",
  phone: "M5 3h4l2 5-2.5 2a12 12 0 0 0 5.5 5.5l2-2.5 5 2v4a2 2 0 0 1-2 2A16 16 0 0 1 3 5a2 2 0 0 1 2-2z",
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4 21a8 6 0 0 1 16 0",
  pencil: "M4 20l1-5L16 4l4 4L9 19zM13.5 6.5l4 4",
  symptom: "M4 4h16v13H10l-6 4zM12 7.5v3.5M12 13.8v.2",
  limits: "M3 6h18M3 18h18M5 13l4-3 4 4 6-3",
  cuff: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 13l4-5M7 13h.2M12 7v.2",
  exercise: "M12 6a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15zM12 10v4h3M9 2.5h6",
  standby: "M12 3v8M7 6a8 8 0 1 0 10 0",
  screen: "M3 4h18v12H3zM8 20h8M12 16v4",
  device: "M6 6h12v12H6zM10 2v4M14 2v4M10 18v4M14 18v4M2 10h4M2 14h4M18 10h4M18 14h4",
  handover: "M4 8h15M15 4l4 4-4 4M20 16H5M9 12l-4 4 4 4",
  admission: "M14 3h6v18h-6M3 12h12M11 8l4 4-4 4",
};

export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: PATHS[name] }));
}
