// The single-file DSH runtime cannot show its web UI as shipped: its workspace controller
// imports a package that only a sibling package carries. This points the import there.
const PICKER = '@deepseek-ai/dsh-host-directory-picker'

// Older versions of Node, which DSH may start with the same NODE_OPTIONS, have no such hooks and need none.
require('node:module').registerHooks?.({
  resolve(specifier, context, next) {
    if (specifier !== PICKER || !context.parentURL?.includes('dsh-api-workspace-controller')) {
      return next(specifier, context)
    }
    const [modules] = context.parentURL.split('@deepseek-ai/dsh-web-app/')
    const url = `${modules}${PICKER}-browse/node_modules/${PICKER}/lib/index.js`
    return { url, format: 'module', shortCircuit: true }
  },
})
