import { spawn } from 'node:child_process'
import { connect } from 'node:net'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Words } from '../../protocol.generated.ts'
import * as words from '../../words.generated.ts'
import type { Environment } from '../dsh/environment.ts'
import type { Pipe } from './link.ts'

const STDERR_KEPT = 2000
/** DSH abandons a cleanup after five seconds. */
const EXIT_GRACE_MS = 3000

export const openPipe = ({ variables, invitation }: Environment, dshHome: string): Pipe =>
  invitation ? attach(invitation.address, invitation.pass) : launch(variables, dshHome)

function attach(path: string, pass: string): Pipe {
  const socket = connect(path)
  socket.write(`${pass}\n`)
  const ended = new Promise<Words>((resolve) => {
    socket.on('error', (error) => resolve(words.engineUnreachable({ path, why: error.message })))
    socket.on('close', () => resolve(words.terminalEnded()))
  })
  // A socket that is only half closed would keep DSH from exiting.
  return { input: socket, output: socket, ended, close: async () => socket.destroySoon() }
}

function launch(variables: NodeJS.ProcessEnv, dshHome: string): Pipe {
  const platform = `${process.platform}-${process.arch}`
  const bundled = new URL(`../bin/${platform}/turnwise${process.platform === 'win32' ? '.exe' : ''}`, import.meta.url)
  const program = variables.TURNWISE_ENGINE || fileURLToPath(bundled)
  // The engine decides which of these a step's command gets.
  const env = { ...variables, TURNWISE_HOME: variables.TURNWISE_HOME || join(dshHome, 'turnwise') }
  const child = spawn(program, ['serve'], { env, windowsHide: true })

  let stderr = ''
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-STDERR_KEPT)
    process.stderr.write(text)
  })
  const ended = new Promise<Words>((resolve) => {
    child.on('error', (error) => resolve(words.engineNotStarted({ program, why: error.message, platform })))
    child.on('close', (status, signal) =>
      resolve(
        words.engineStopped({
          how: signal ?? words.exitStatus({ status: String(status) }),
          said: `\n${stderr}`.trimEnd(),
        }),
      ),
    )
  })
  const close = async () => {
    child.stdin.end()
    const overdue = setTimeout(() => child.kill('SIGKILL'), EXIT_GRACE_MS)
    await ended
    clearTimeout(overdue)
  }
  return { input: child.stdout, output: child.stdin, ended, close }
}
