package words

import (
	"strings"
	"sync"
)

// A store of three notes cannot tell which words are common, so these lists do.
const (
	// grammar says nothing of a subject. It includes what is left of contractions, and small talk.
	grammar = `a about above actually after again against ago ahead all almost already also always am an and another any anyone
		anything anyway are aren around as at away be because been before being below between both but by can cannot cant could
		couldn d did didn do does doesn doing don done dont down during each either else enough even ever every everything few for
		from further had has hasn have haven having he hello her here hers hey hi him his hmm how however i if im in instead into
		is isn it its itself just let lets ll lot m many may maybe me might mine more most much must my myself never no nobody nope nor
		not nothing now of off oh ok okay on once one only onto or other our ours out over own perhaps please pls quite rather re
		really s same shall she should shouldn since so some somebody someone something somewhere sorry still such sure t than
		thank thanks that the their them then there these they thing things this those though through to too under until up upon
		us ve very via was wasn we well were weren what whatever whats when whenever where whether which while who whom whose why
		will with within without won would wouldn yeah yep yes yet you your yours
		want wants wanted need needs needed tell know remind remember recall think wondering supposed like likes
		der die das und ist ich wir nicht ein eine mit von zu wie den dem im auf bitte aber auch aus bei danke dass diese einen
		fur immer kann mir nach noch nur oder sie sind vor wenn wird
		al esta este esto gracias lo mas pero siempre au avec ce cette il merci ne qui sur da em nao obrigado uma
		el la los las es en un una que de del por para con como se le les des du et est une pour pas je nous dans comment
		и в на не что как это для по а бы все да если же из к мне мы но от с спасибо так то у я`

	// everyday words are in most requests to a coding agent, whatever their subject.
	everyday = `add answer app apply approach ask back bad begin best better big bit break broke broken bug call case change check
		clean clear code come command continue cool correct create current day delete describe detail different easy edit end
		error example explain fail far fast feature file find fine finish first fix folder follow found full function get give go
		goes good got great handle happen hard help idea implement improve info information issue keep kind last later leave
		left less line list little long look made make mean method minute move name new next nice note number old open part
		perfect place point possible problem proceed project put question quick read ready reason remove rename repo result
		return right run said say second see seem set short show side simple small sound start step stop stuff take task three
		time today tomorrow top try turn two type understand update use user value variable way went whole word work write wrong
		yesterday
		怎么 什么 如何 哪里 哪个 可以 需要 应该 一下 一个 这个 那个 我们 现在 时候 问题 使用 代码 文件 继续 谢谢 今天 修改 函数 方法 项目 告诉
		エラー コード バグ ファイル フォルダ プロジェクト メソッド ユーザー`

	// particles are Chinese and Korean characters that join words more often than they are part of one.
	particles = "的了是在我你他她它们这那吗呢吧啊么请帮把被和与或也都就很要有个些该给怎什哪은는이가을를에의도요"
)

// A Rank is how much a word says about a subject, before any note is seen.
type Rank int

// The ranks.
const (
	Distinctive Rank = iota
	Ordinary
	Everyday
	Grammar
)

var ranks = sync.OnceValue(func() map[string]Rank {
	ranks := make(map[string]Rank, 2048)
	for rank, list := range [...]string{Distinctive: subjects, Ordinary: ordinary, Everyday: everyday, Grammar: grammar} {
		for word := range strings.FieldsSeq(list) {
			ranks[word] = Rank(rank)
		}
	}
	return ranks
})

// RankOf ranks a word, given as its Text and its [Stem].
func RankOf(word, stem string) Rank {
	if rank, ok := ranks()[word]; ok {
		return rank
	}
	if len(word) == 1 {
		return Everyday
	}
	if strings.Trim(word, "0123456789") == "" {
		return rankOfNumber(word)
	}
	// The lists hold plain forms, which stemming may cut further: "changes" and "change" are both "chang".
	for _, plain := range []string{stem, stem + "e", strings.TrimSuffix(stem, "i") + "y", strings.TrimSuffix(word, "s")} {
		if rank := ranks()[plain]; rank != Distinctive {
			return min(rank, Everyday)
		}
	}
	characters, joining := 0, 0
	for _, r := range word {
		if !IsUnspaced(r) {
			continue
		}
		characters++
		if isHiragana := 'ぁ' <= r && r <= 'ゖ'; isHiragana || strings.ContainsRune(particles, r) {
			joining++
		}
	}
	switch {
	case joining == 0:
		return Distinctive
	case joining == characters, strings.ContainsFunc(word, IsKatakana): // a loanword ends where hiragana begins
		return Grammar
	}
	return Everyday
}

// rankOfNumber tells a port or an error code from a count, a round figure and a year.
func rankOfNumber(digits string) Rank {
	switch {
	case len(digits) <= 2:
		return Everyday
	case strings.HasSuffix(digits, "00"), len(digits) == 4 && strings.HasPrefix(digits, "20"):
		return Ordinary
	}
	return Distinctive
}

// IsListed reports whether word is known to be common, and so to be a word.
func IsListed(word string) bool { return ranks()[word] != Distinctive }
