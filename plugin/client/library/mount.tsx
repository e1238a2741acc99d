import { chunk } from '../panel/mount.tsx'
import { type Feature, lazyView, provide } from '../shell/index.ts'

export const library: Feature = {
  needs: [],
  mount: (ctx) =>
    provide(ctx, {
      SaveToLibrary: lazyView(chunk, 'SaveToLibrary'),
      LoadFromLibrary: lazyView(chunk, 'LoadFromLibrary'),
      Starters: lazyView(chunk, 'Starters'),
    }),
}
