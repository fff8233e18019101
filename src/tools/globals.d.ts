/** What the step was given. An integer too long for a number is a BigInt. */
declare const input: any;
/** What the step gives back, unless its default export or its code returns a value. */
declare let output: Record<string, any>;
/** Returns its argument, which is masked as a secret for the rest of the run. */
declare function mask<T>(value: T): T;
/** The functions of the application that runs the script. */
declare const host: Record<string, (argument?: any) => Promise<any>>;
