// The locales that the sandbox serves. To add one, name it here and run correct.mjs.

/** Each language with its other forms. */
const LANGUAGES = `af:ZA ar:AE,EG,MA,SA bg:BG bn:BD,IN ca:ES cs:CZ da:DK de:AT,CH,DE,LU el:GR
  en:001,150,AE,AU,CA,DE,GB,HK,IE,IL,IN,KE,MY,NG,NZ,PH,PK,SG,US,ZA es:419,AR,CL,CO,EC,ES,MX,PE,US,UY,VE et:EE fa:IR
  fi:FI fil:PH fr:BE,CA,CH,FR,LU he:IL hi:IN hr:HR hu:HU id:ID is:IS it:CH,IT ja:JP kk:KZ ko:KR lt:LT lv:LV ms:MY
  nb:NO nl:BE,NL no:NO pl:PL pt:BR,PT ro:RO ru:RU sk:SK sl:SI sr: sv:FI,SE sw:KE ta:IN th:TH tr:TR uk:UA ur:PK vi:VN
  zh:CN,Hans,Hans-CN,Hant,Hant-TW,HK,SG,TW`;

/** A language comes before its other forms, which build on its corrections. */
export const LOCALES = LANGUAGES.split(/\s+/).flatMap((entry) => {
  const [language, forms] = entry.split(":");
  return [language, ...(forms ? forms.split(",").map((form) => `${language}-${form}`) : [])];
});
