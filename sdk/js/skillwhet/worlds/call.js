/** What the three worlds share: the log, errors, and the resources that more than one has. */

/** @import { Folder, Skill } from "../types.js" */
/** @import * as wit from "./wit.js" */

import { log } from "skillwhet:plugin/diagnostics@1.1.0";

import { PluginError } from "../errors.js";

/** @param {unknown[]} values */
function print(...values) {
  const show = (/** @type {unknown} */ value) =>
    typeof value === "object" && !(value instanceof Error) ? JSON.stringify(value) : String(value);
  log(text(values.map(show).join(" ")));
}

const console = { log: print, debug: print, info: print, warn: print, error: print };
Object.assign(globalThis, { console });

/**
 * Fails the build of a plugin that lacks its function.
 * @template T
 * @param {T} plugin
 * @param {keyof T & string} name
 */
export function expectFunction(plugin, name) {
  if (typeof plugin[name] !== "function") {
    throw new PluginError(`plugin.js exports no function \`${name}\`; export it`);
  }
}

/**
 * Runs one exported function and releases its arguments. Only a thrown string reaches the host
 * as a message.
 * @template T
 * @param {wit.Resource[]} handles
 * @param {() => T} body
 * @returns {T}
 */
export function call(handles, body) {
  try {
    return body();
  } catch (error) {
    if (error instanceof PluginError) throw text(error.message);
    const frames = error instanceof Error ? (error.stack ?? "").split("\n") : [];
    const own = frames.filter((frame) => !frame.includes("/skillwhet/"));
    throw text([String(error), ...own].join("\n").trimEnd());
  } finally {
    for (const handle of handles) handle.drop();
  }
}

/**
 * Half of a surrogate pair, which `slice` can leave, cannot cross to the host.
 * @param {string} value
 */
export function text(value) {
  return String(value).toWellFormed();
}

/**
 * @param {wit.Folder} handle
 * @returns {Folder}
 */
export function folder(handle) {
  return {
    paths: () => handle.paths(),
    read: (path) => handle.read(path),
    readText(path) {
      // QuickJS has no TextDecoder.
      const escaped = Array.from(handle.read(path), (byte) => ESCAPES[byte]).join("");
      try {
        return decodeURIComponent(escaped);
      } catch {
        throw new PluginError(`\`${path}\` is not UTF-8`);
      }
    },
  };
}

const ESCAPES = Array.from({ length: 256 }, (_, byte) => `%${byte.toString(16).padStart(2, "0")}`);

/**
 * @param {wit.Skill} handle
 * @returns {Skill}
 */
export function skill(handle) {
  return {
    folderName: handle.folderName(),
    path: handle.path(),
    text: handle.text(),
    bodyLine: handle.bodyLine(),
    frontmatter: () => JSON.parse(handle.frontmatter()),
    keyLine: (key) => handle.keyLine(key),
    keysNeedingQuotes: handle.keysNeedingQuotes(),
    files: folder(handle.files()),
  };
}
