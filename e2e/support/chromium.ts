import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

/** The Chromium on PATH. Without one, Playwright uses the browser that it downloads. */
export function findChromium(): string | undefined {
  const folders = process.env.PATH?.split(delimiter) ?? []
  return folders.flatMap((folder) => [join(folder, 'chromium'), join(folder, 'chromium-browser')]).find(existsSync)
}

/** Chromium reads only the last such list, so this one repeats what Playwright turns off. */
const DISABLED_FEATURES = [
  // Each new window would spend a second on the hidden pages of its address bar.
  'WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI',
  // These would ask servers on the internet.
  'AimEnabled,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch',
  // These would change how pages load or close.
  'AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose',
  'HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,PaintHolding,SuppressFullscreenFromUnfocusedView',
  'TcpPortRandomizationWin,ThirdPartyStoragePartitioning',
]

export const CHROMIUM_ARGS = ['--disable-gpu', '--disable-quic', `--disable-features=${DISABLED_FEATURES.join(',')}`]
