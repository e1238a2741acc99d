declare module '@deepseek-ai/dsh-typert-protocol' {
  export class TypertRemoteService {
    constructor(ctx: object, name: string)
  }
  type MethodDecorator = (method: unknown, context: ClassMethodDecoratorContext) => void
  export const Remote: MethodDecorator & ((options: { mode: 'stream' }) => MethodDecorator)
}

declare module '@deepseek-ai/dsh-app-boot' {
  export function getDshRuntimeVersion(): string
  export function loadProfileDirectory(
    program: string,
    directory: string,
    installAnchor: string,
  ): { patches: import('./context.ts').Row[] }
}
