// Writes the client that `arbiter serve --ui` serves, and the script of a replay's page.
// With --check, fails unless they are already right.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const BANNER = "// Built from clients/web by `make web`.";

function licenses() {
  const notices = ["../js/node_modules/@bufbuild/protobuf", "node_modules/preact"].map((folder) => {
    const { name, version, license, repository } = JSON.parse(
      readFileSync(join(folder, "package.json"), "utf8"),
    );
    const text = existsSync(join(folder, "LICENSE")) ? readFileSync(join(folder, "LICENSE"), "utf8") : "";
    return `${name} ${version}, ${license}, ${repository.url ?? repository}\n${text}`;
  });
  return ["The script contains these packages.\n", ...notices].join("\n");
}

/** Gives NAME.js and NAME.css, as pairs of a file's name and its bytes. */
async function bundle(name, main, options) {
  const { outputFiles } = await build({
    entryPoints: [main, "src/styles/main.css"].map((source) => ({ in: source, out: name })),
    outdir: ".",
    assetNames: "[name]",
    bundle: true,
    minify: true,
    target: "es2022",
    write: false,
    ...options,
  });
  return outputFiles.map((file) => [basename(file.path), Buffer.from(file.contents)]);
}

function publish(folder, pairs) {
  const files = new Map(pairs);
  mkdirSync(folder, { recursive: true });
  for (const name of new Set([...files.keys(), ...readdirSync(folder)])) {
    const path = join(folder, name);
    if (existsSync(path) && files.get(name)?.equals(readFileSync(path))) continue;
    if (process.argv.includes("--check")) {
      console.error(`${path} does not match the source; run \`make web\``);
      process.exitCode = 1;
    } else if (files.has(name)) writeFileSync(path, files.get(name));
    else rmSync(path);
  }
}

publish("../../arbiter/rpc/web/ui", [
  ...(await bundle("app", "src/main.tsx", {
    format: "esm",
    loader: { ".svg": "file" },
    banner: { js: `${BANNER} See licenses.txt.` },
  })),
  ["index.html", readFileSync("src/index.html")],
  ["licenses.txt", Buffer.from(licenses())],
]);
// A page that is opened from disk cannot load a module, and it travels alone, so it carries its own notices.
publish(
  "../../arbiter/reports/replay/built",
  await bundle("replay", "src/replay/main.tsx", {
    format: "iife",
    loader: { ".svg": "dataurl" },
    banner: { js: BANNER },
    footer: { js: `/*\n${licenses()}*/` },
  }),
);
