// Writes the files that `arbiter serve --ui` serves. With --check, fails unless they are already right.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const OUT = "../../arbiter/rpc/web/ui";

function licenses() {
  const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  const notices = Object.keys(dependencies).map((name) => {
    const folder = join("node_modules", name);
    const { version, license, repository } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const text = existsSync(join(folder, "LICENSE")) ? readFileSync(join(folder, "LICENSE"), "utf8") : "";
    return `${name} ${version}, ${license}, ${repository.url ?? repository}\n${text}`;
  });
  return Buffer.from(["app.js contains these packages.\n", ...notices].join("\n"));
}

const { outputFiles } = await build({
  entryPoints: [
    { in: "src/main.tsx", out: "app" },
    { in: "src/styles/main.css", out: "app" },
  ],
  outdir: OUT,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  banner: { js: "// Built from clients/web by `make web`. See licenses.txt." },
  write: false,
});
const files = new Map([
  ...outputFiles.map((file) => [basename(file.path), Buffer.from(file.contents)]),
  ...readdirSync("static").map((name) => [name, readFileSync(join("static", name))]),
  ["licenses.txt", licenses()],
]);

mkdirSync(OUT, { recursive: true });
const stale = [...new Set([...files.keys(), ...readdirSync(OUT)])].filter(
  (name) => !existsSync(join(OUT, name)) || !files.get(name)?.equals(readFileSync(join(OUT, name))),
);
if (!process.argv.includes("--check")) {
  for (const name of stale) {
    if (files.has(name)) writeFileSync(join(OUT, name), files.get(name));
    else rmSync(join(OUT, name));
  }
} else if (stale.length) {
  console.error(`arbiter/rpc/web/ui does not match the source (${stale.join(", ")}); run \`make web\``);
  process.exitCode = 1;
}
