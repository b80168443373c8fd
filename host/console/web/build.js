// Builds ../static, which the Go binary embeds. The same sources give the same bytes.
import { build } from "esbuild";
import { copyFileSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";

const outdir = "../static";
rmSync(outdir, { recursive: true, force: true });

const { metafile } = await build({
  entryPoints: { console: "src/main.tsx" },
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  lineLimit: 500,
  legalComments: "none",
  banner: { js: "// Generated from host/console/web. The libraries' licences are in licenses.txt." },
  metafile: true,
  logLevel: "warning",
});
copyFileSync("src/logo.svg", `${outdir}/logo.svg`);

const bundled = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
const folders = new Set(bundled.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
writeFileSync(`${outdir}/licenses.txt`, [...folders].sort().map(notice).join("\n"));

function notice(folder) {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  const texts = files.sort().map((file) => readFileSync(`${folder}/${file}`, "utf8").trim());
  return `==== ${name} ${version} (${license}) ====\n\n${texts.join("\n\n")}\n`;
}
