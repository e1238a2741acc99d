/** The build imports a style sheet as its minified text. */
declare module '*.css' {
  const text: string
  export default text
}

/** Loads the lazy chunk built from `plugin/client/chunks/NAME.tsx`. */
declare function __loadChunk<Exports>(path: `./client.${string}.js`): Promise<Exports>
