// Bundles the host half, the client entry and each lazy chunk into lib/.
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { basename } from 'node:path'
import { build, transform } from 'esbuild'

const PACKAGE = 'dsh-turnwise'
const CHUNKS = 'plugin/client/chunks'
/** DSH loads the entry on every page, whether or not Turnwise is opened. */
const ENTRY_LIMIT_BYTES = 30_000

const cssAsText = {
  name: 'css-as-text',
  setup(bundler) {
    bundler.onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { code } = await transform(readFileSync(path), { loader: 'css', minify: true, sourcefile: path })
      return { contents: code, loader: 'text' }
    })
  },
}

// Never minified: DSH reads the parameter names of remote methods as their wire format.
const buildHost = () =>
  build({
    entryPoints: ['plugin/host/index.ts'],
    outfile: 'lib/index.js',
    bundle: true,
    metafile: true,
    format: 'esm',
    platform: 'node',
    target: 'es2022',
    external: ['@deepseek-ai/*', 'zod'],
  })

function buildClient(source, file) {
  const chunk = file === 'client.js' ? '' : `chunk:"${file}",`
  return build({
    entryPoints: [source],
    outfile: `lib/${file}`,
    bundle: true,
    metafile: true,
    format: 'cjs',
    target: 'es2022',
    minify: true,
    charset: 'utf8',
    plugins: [cssAsText],
    define: { 'process.env.NODE_ENV': '"production"' },
    external: ['react', 'react-dom', 'zod', '@deepseek-ai/*', `${PACKAGE}/client`],
    banner: {
      js:
        `window.__ModuleLoader__.load({id:"${PACKAGE}",${chunk}factory(require){` +
        'var module={exports:{}},exports=module.exports,__loadChunk=require.async;',
    },
    footer: { js: 'return module.exports}});' },
  })
}

rmSync('lib', { recursive: true, force: true })
const chunks = readdirSync(CHUNKS).filter((file) => file.endsWith('.tsx'))
const built = await Promise.all([
  buildHost(),
  buildClient('plugin/client/index.tsx', 'client.js'),
  ...chunks.map((file) => buildClient(`${CHUNKS}/${file}`, `client.${basename(file, '.tsx')}.js`)),
])

// The bundles hold other people's code, whose licences ask to travel with it.
const inputs = built.flatMap(({ metafile }) => Object.keys(metafile.inputs))
const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []))
const notices = [...folders].sort().flatMap((folder) =>
  readdirSync(folder)
    .filter((file) => /^licen[cs]e/i.test(file))
    .map((file) => `## ${folder.split('node_modules/').at(-1)}\n\n${readFileSync(`${folder}/${file}`, 'utf8')}`),
)
writeFileSync('lib/THIRD-PARTY.txt', notices.join('\n\n'))

const { size } = statSync('lib/client.js')
if (size > ENTRY_LIMIT_BYTES) {
  console.error(`lib/client.js is ${size} bytes, over the limit of ${ENTRY_LIMIT_BYTES}. Move code into ${CHUNKS}.`)
  process.exitCode = 1
}
