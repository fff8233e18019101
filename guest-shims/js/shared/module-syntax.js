/** A file that is not valid CommonJS may be an ES module if it matches this. */
export const MODULE_SYNTAX =
  /\b(?:import|export|await)\b|\b(?:const|let|class)\s+(?:require|module|exports|__\w+name)\b/;
