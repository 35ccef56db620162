"""Everyday words of software work in French, Spanish, German and Japanese, with their English.

A line is an English word, then its stems in those languages, folded as by `normalize.fold`.
Words that English spells nearly alike are left to `COGNATE_ENDINGS`. Only a query that needs
translating loads this module.
"""

# An ending in those languages, and the English one that it stands for. The first match wins.
COGNATE_ENDINGS = {
    "cion": "tion",
    "ciones": "tions",
    "idad": "ity",
    "ite": "ity",
    "itat": "ity",
    "ique": "ic",
    "ico": "ic",
    "ica": "ic",
    "isch": "ic",
    "ische": "ic",
    "eur": "or",
    "ador": "ator",
    "encia": "ence",
    "ario": "ary",
    "aire": "ary",
    "ivo": "ive",
    "if": "ive",
    "ieren": "",
    "iert": "",
    "er": "",
    "ar": "",
    "os": "",
    "as": "",
    "en": "",
    "o": "",
    "a": "",
    "e": "",
    "": "",
}

GLOSSARY = """
add ajout anad agreg hinzufug hinzugefug erganz 追加
remove supprim suppression retir enlev elimin quitar entfern 削除 除去 取り除
delete effac borr losch geloscht 消す 消し
create creer cree crear crea erstell anleg angelegt 作成 作る 作っ
change modifi changement cambi ander geandert 変更 変え
replace remplac reemplaz sustitu ersetz 置換 置き換
rename renomm renombr umbenenn umbenannt 名前変更 リネーム 改名
move deplac mover movi verschieb verschob 移動
copy copi kopie コピー
fix corrig correctif repar arregl correg beheb behob korrigier 修正 直す 直し
update maj actualiz aktualisier 更新 アップデート
migrate migrer migrar umstell umgestellt 移行
refactor refonte refactoris refactoriz umbau リファクタリング
split separ divis dividi scind decoup aufteil trenn getrennt 分割 分離
merge fusion combinar zusammenfuhr マージ 統合 結合
choose choisi choix elegi escog wahl gewahlt 選ん 選択
select selection seleccion auswahl
decide decid entscheid entschied 決め 決定
use utilis usar uso utiliz verwend benutz nutz 使用 使う 使っ 利用
run execut lancer lance ejecu ausfuhr ausgefuhrt 実行
start demarr inici arranc start 起動 開始
stop arret deten detuv parar anhalt gestoppt 停止 止ま 止め
build construi compil bauen ビルド
install instal インストール
deploy deploi deploy despleg desplieg bereitstell デプロイ
publish publier publicar veroffentlich 公開
release リリース
load charg cargar carga laden geladen 読み込 ロード
save sauvegard enregistrer guard speichern gespeichert 保存
read lire lectur leer lesen 読む 読み
write ecri escrib escrit schreib geschrieb 書く 書き
open ouvr ouvert abrir abiert abre offn geoffnet 開く 開い 開け
close ferme cerr schliess geschloss 閉じ
show affich montr mostr muestr anzeig angezeigt zeig 表示
hide masqu cacher ocult ausblend ausgeblendet versteck verberg 非表示 隠
search recherch cherch busc busqued such 検索
find trouv encontr find gefund 見つ
sort tri trier orden sortier 並べ替 ソート 並び
filter filtr フィルター フィルタ 絞り込
count compt contar conteo recuent zahl anzahl カウント 数え 件数
sum somme addition sumar suma summ 合計 集計
calculate calcul berechn 計算
check verifi comprob pruf uberpruf 確認 チェック
validation valid 検証 バリデーション
test prueba probar テスト 試験
try essai essay intent versuch 試
send envoi envoy envi send gesendet 送信 送る
receive recev recu recib empfang 受信
download telecharg descarg herunterlad ダウンロード
upload televers subir hochlad アップロード
import インポート
export エクスポート
generate gener erzeug 生成
convert conver umwandl konvertier 変換
parse analys analiz パース 解析 パーサー
render rendu renderiz darstell レンダリング 描画
format formate フォーマット 整形 形式
clean nettoy limpi aufraum bereinig 整理 掃除 クリーンアップ
enable activer activar habilit aktivier 有効
disable desactiv deshabilit deaktivier 無効
skip ignor sauter omit saltar uberspring ubersprung スキップ 無視
keep garder conserv manten behalt 保持 残す
avoid evit vermeid verhinder 回避 防止
allow autoris permet permit erlaub 許可
revert annul deshac revert ruckgangig 元に戻 取り消
restore restaur wiederherstell 復元
improve amelior mejor verbesser 改善
optimize optimi 最適化
reduce redui reduc verringer reduzier 削減 減ら
increase augment aument erhoh 増や 増加
explain expliqu explic erklar 説明
compare compar vergleich 比較
review revue relect revis レビュー
summary resume zusammenfass 要約 概要 まとめ サマリー
wait attend esper wart 待機 待ち
retry reessay reintent 再試行 リトライ
click clic clique klick クリック
scroll defil desplaz スクロール
drag gliss arrastr zieh ドラッグ
collapse repli plega colaps zuklapp zugeklappt einklapp eingeklappt 折りたた 折り畳
expand depli expand aufklapp ausklapp aufgeklappt 展開
toggle bascul altern umschalt 切り替 トグル
align aline ausricht 配置 揃え
record enregistrement grab aufnahm aufnehm aufzeichn 録音 録画 記録
play jouer reproduc abspiel wiedergab 再生
share partag compart geteilt 共有
sync synchronis sincroniz 同期
translate tradu ubersetz 翻訳
escape echapp escap maskier エスケープ
truncate tronqu trunc abschneid abgeschnitt kurz 切り詰 省略
group regroup agrup grupo grupp グループ
error erreur fehler エラー
bug bogue バグ 不具合
fail echou echec fall fehlschlag fehlgeschlag scheiter schlagen 失敗
broken casse roto rota rompi kaputt defekt 壊れ
crash plant absturz クラッシュ 落ち
stuck bloque atasc colgad hangt hangen フリーズ
missing manqu falt fehlt fehlen 不足 欠け
disappeared dispar desapare verschwund verschwind 消え
duplicate doublon duplic dupliqu doppelt duplikat 重複 二重
wrong mauvais incorrect equivoc falsch 間違 誤
warning avertiss advertenc aviso warnung 警告
exception excepcion ausnahm 例外
problem problem 問題
cause causa raison razon motivo ursach grund 原因 理由
slow lent lenteur lento lenta langsam 遅い 遅く
fast rapid vite schnell 高速 速く
performance rendimient leistung 性能 パフォーマンス
timeout delai zeituberschreit タイムアウト
leak fuite fuga leck リーク
empty vide vaci leer 空の
invalid invalid ungultig 不正
expired expir caduc abgelauf 期限切れ
unused inutilis ungenutzt unbenutzt 未使用
old ancien vieux antigu viej alt alte veraltet 古い
new nouveau nouvel nuev neu neue 新しい 新規
first premier abord primer zuerst erste 最初
last dernier ultim letzte 最後
next suivant siguient nachste 次の
previous precedent anterior vorherig 前の
large grand gros gross 大き
small petit pequen klein 小さ
long largo larga lang lange 長い
short court corto corta 短い
least moins menos wenigst 最小
nested imbriqu anidad verschachtel ネスト 入れ子
main principal haupt メイン
default defaut defecto predetermin standard デフォルト 既定
automatic automati 自動
parallel paralel 並列 並行
async asynchron asincron 非同期
dark sombre oscur dunkel dunkl ダーク
light clair claro hell ライト
white blanc weiss 白
black noir negro schwarz 黒
red rouge rojo rot 赤
green vert verde grun 緑
blue bleu azul blau 青
color couleur farb 色
left gauche izquierd 左
right droit derech rechts 右
top haut arriba superior oben 上部
bottom bas dessous debajo abajo inferior unter unten 下部
weakness faible debil schwach nachteil inconvenient desventaj 欠点 弱点 デメリット
advantage avantag ventaj vorteil 利点 メリット
file fichier archivo fichero datei ファイル
folder dossier carpeta ordner フォルダー フォルダ
directory repertoire directorio verzeichnis ディレクトリ
path chemin ruta pfad パス
name nom nombre namen 名前
project projet proyecto projekt プロジェクト
repository depot repositorio リポジトリ
branch branche rama zweig ブランチ
commit コミット
conflict conflit konflikt 競合 コンフリクト
diff differenc diferenci unterschied 差分
version バージョン
history historique historial verlauf 履歴
changelog 変更履歴
code codigo コード
line ligne linea zeile
function fonction funcion funktion 関数 機能
method metodo methode メソッド
class classe clase klasse クラス
variable 変数
type tipo typ 型 タイプ
value valeur valor wert 値
field champ campo feld フィールド
key cle clave tecla touche taste schlussel キー
string chaine cadena zeichenkett 文字列
character caracter zeichen 文字
number numero nummer 番号 数値
list liste lista リスト 一覧
array arreglo 配列
table tableau tabla tabelle テーブル
column colonne columna spalte カラム 列
tree arbre arborescen arbol baum ツリー
loop boucle bucle schleife ループ
argument parametr 引数 パラメータ
option opcion オプション
command commande comando befehl コマンド
script skript スクリプト
tool outil herramient werkzeug ツール
library bibliothe bibliotec libreri ライブラリ
package paquet paket パッケージ
module modul モジュール
dependency dependanc dependenc abhangig 依存
settings reglag ajuste einstellung 設定
environment environnement entorno umgebung 環境
development developp desarroll entwickl 開発
server serveur servidor サーバー サーバ
client クライアント
browser navigateur navegador ブラウザー ブラウザ
network reseau netzwerk ネットワーク
connection connexion conexion verbindung 接続
request requete solicitud peticion anfrag リクエスト
response reponse respuest antwort レスポンス 応答 返信
database datenbank データベース
data donnee dato daten データ
query consulta abfrag クエリ
cache キャッシュ
memory memoire memoria speicher メモリ
storage stockag almacen ストレージ
backup respaldo sicherung バックアップ
queue cola warteschlang キュー
thread hilo スレッド
process processus proceso prozess プロセス 処理
task tache tarea aufgab タスク
agent エージェント
subagent サブエージェント
model modele modelo modell モデル
prompt プロンプト
token jeton トークン
usage consommation consumo verbrauch 使用量
cost cout costo coste kosten コスト
limit limite grenz begrenz 制限 上限
session sesion sitzung セッション
conversation conversacion unterhaltung 会話
message mensaje nachricht meldung メッセージ
transcript transcrip transkript トランスクリプト
log journal registro protokoll ログ
user utilisateur usuario benutzer nutzer ユーザー
account cuenta konto アカウント
password contrasena passwort パスワード
login anmeld ログイン
authentication authentifi autentic 認証
permission permiso berechtigung 権限
security securit segurid sicherheit セキュリティ
encryption chiffr cifrad verschlussel 暗号
certificate certifica zertifikat 証明書
payment paiement pago zahlung 支払 決済
email courriel correo メール
notification notificacion benachrichtig 通知
event evenement evento ereignis イベント
hook フック
plugin プラグイン
state etat estado zustand 状態 ステータス
result resultat resultado ergebnis 結果
input entree saisie entrada eingab 入力
output sortie salida ausgab 出力
content contenu contenido inhalt 内容 コンテンツ
text texte texto テキスト
title titre titulo titel uberschrift タイトル 見出し
comment commentaire comentario kommentar コメント
documentation documentacion dokumentation doku ドキュメント 文書
example exemple ejemplo beispiel サンプル
rule regle regla regel ルール 規則
plan 計画 プラン
step etape paso schritt 手順 ステップ
structure estructur struktur 構造 構成
design conception diseno entwurf 設計 デザイン
template gabarit plantilla vorlag テンプレート
style estilo stil スタイル
theme tema テーマ
font police fuente schrift フォント
layout disposition レイアウト
page pagina seite ページ
home accueil startseite ホーム トップ
index indice インデックス 索引
screen ecran pantalla bildschirm 画面
window fenetre ventana fenster ウィンドウ
view vue vista ansicht ビュー
preview apercu vorschau プレビュー
button bouton boton knopf schaltflach ボタン
link lien enlace vinculo verknupf リンク
menu メニュー
tab onglet pestana タブ
bar barre barra leiste バー
sidebar lateral seitenleiste サイドバー
header entete encabezad cabecer kopfzeil ヘッダー
footer fusszeil フッター
form formulaire formulario formular フォーム
card tarjeta karte カード
icon icone icono symbol アイコン
image imagen bild 画像
screenshot capture captura スクリーンショット
chart graphique grafic diagramm グラフ
timeline chronolog cronolog zeitleist zeitachs zeitstrahl タイムライン
navigation navegacion ナビゲーション
element elemento 要素
component composant componente komponent コンポーネント
block bloc ブロック
border bordure borde rahmen 枠
margin marge margen abstand 余白 マージン
space espac leerzeich 空白 スペース 間隔
size taille tamano grosse サイズ
width largeur ancho breite 幅
height hauteur altura hohe 高さ
background fond fondo hintergrund 背景 バックグラウンド
highlight surlign coloration resalt hervorheb ハイライト 強調
syntax sintaxis 構文 シンタックス
shortcut raccourci atajo tastenkurzel ショートカット
keyboard clavier teclado tastatur キーボード
mouse souris raton maus マウス
mobile movil handy モバイル
terminal ターミナル 端末
editor editeur エディタ
edit editer editar bearbeit 編集
date fecha datum 日付
time heure temps hora tiempo zeit 時間 時刻
timestamp horodat zeitstempel タイムスタンプ
timezone fuseau horaria zeitzon タイムゾーン
duration duree duracion dauer 期間
order ordre reihenfolg 順序 順番
language langue idioma sprach 言語
sound sonido klang 音声 サウンド
noise bruit ruido rausch ノイズ
microphone micro microfono mikrofon マイク
video 動画 ビデオ
coverage couverture cobertura abdeckung カバレッジ
snapshot instantane スナップショット
mock simulacr モック
lint リント
debug debog depur デバッグ
compatibility compatib kompatib 互換性 互換
support soport unterstutz 対応 サポート
implement implant 実装
container conteneur contenedor コンテナ
workflow flux flujo ablauf ワークフロー
thinking reflexion pensamient razonamient denk 思考
"""
