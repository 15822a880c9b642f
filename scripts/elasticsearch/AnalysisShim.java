package shim;

import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.lucene.analysis.*;
import org.apache.lucene.analysis.cjk.CJKBigramFilter;
import org.apache.lucene.analysis.core.KeywordTokenizer;
import org.apache.lucene.analysis.de.*;
import org.apache.lucene.analysis.en.*;
import org.apache.lucene.analysis.fr.*;
import org.apache.lucene.analysis.miscellaneous.*;
import org.apache.lucene.analysis.pattern.PatternTokenizer;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.index.analysis.AnalyzerProvider;
import org.elasticsearch.index.analysis.AnalyzerScope;
import org.elasticsearch.index.analysis.PreBuiltAnalyzerProvider;
import org.elasticsearch.index.analysis.TokenFilterFactory;
import org.elasticsearch.index.analysis.TokenizerFactory;
import org.elasticsearch.indices.analysis.AnalysisModule.AnalysisProvider;
import org.elasticsearch.plugins.AnalysisPlugin;
import org.elasticsearch.plugins.Plugin;

/** Elastic's Maven build lacks the analysis module. This offers the Lucene classes that the tests need, by its names. */
public class AnalysisShim extends Plugin implements AnalysisPlugin {
    @Override
    public Map<String, AnalysisProvider<TokenizerFactory>> getTokenizers() {
        return Map.of(
            "keyword", (index, env, name, settings) -> TokenizerFactory.newFactory(name, KeywordTokenizer::new),
            "pattern", (index, env, name, settings) -> TokenizerFactory.newFactory(name,
                () -> new PatternTokenizer(Pattern.compile(settings.get("pattern", ",")), settings.getAsInt("group", -1))));
    }

    @Override
    public Map<String, AnalysisProvider<TokenFilterFactory>> getTokenFilters() {
        return Map.of(
            "asciifolding", filter((in, settings) -> new ASCIIFoldingFilter(in)),
            "cjk_bigram", filter((in, settings) -> new CJKBigramFilter(in, 0xff, settings.getAsBoolean("output_unigrams", false))),
            "german_normalization", filter((in, settings) -> new GermanNormalizationFilter(in)),
            "length", filter((in, settings) -> new LengthFilter(in, 0, settings.getAsInt("max", Integer.MAX_VALUE))),
            "lowercase", filter((in, settings) -> new LowerCaseFilter(in)),
            "stemmer", filter((in, settings) -> switch (settings.get("language", "english")) {
                case "english" -> new PorterStemFilter(in);
                case "light_french" -> new FrenchLightStemFilter(in);
                case "light_german" -> new GermanLightStemFilter(in);
                default -> throw new IllegalArgumentException("The shim has no such stemmer");
            }),
            "word_delimiter_graph", filter((in, settings) -> new WordDelimiterGraphFilter(in,
                WordDelimiterGraphFilter.GENERATE_WORD_PARTS
                    | WordDelimiterGraphFilter.GENERATE_NUMBER_PARTS
                    | WordDelimiterGraphFilter.STEM_ENGLISH_POSSESSIVE
                    | (settings.getAsBoolean("split_on_case_change", true) ? WordDelimiterGraphFilter.SPLIT_ON_CASE_CHANGE : 0)
                    | (settings.getAsBoolean("split_on_numerics", true) ? WordDelimiterGraphFilter.SPLIT_ON_NUMERICS : 0)
                    | (settings.getAsBoolean("preserve_original", false) ? WordDelimiterGraphFilter.PRESERVE_ORIGINAL : 0),
                null)));
    }

    @Override
    public Map<String, AnalysisProvider<AnalyzerProvider<? extends Analyzer>>> getAnalyzers() {
        return Map.of("english", analyzer(EnglishAnalyzer::new), "french", analyzer(FrenchAnalyzer::new));
    }

    private static AnalysisProvider<AnalyzerProvider<? extends Analyzer>> analyzer(Supplier<Analyzer> make) {
        return (index, env, name, settings) -> new PreBuiltAnalyzerProvider(name, AnalyzerScope.INDEX, make.get());
    }

    private static AnalysisProvider<TokenFilterFactory> filter(BiFunction<TokenStream, Settings, TokenStream> wrap) {
        return (index, env, name, settings) -> new TokenFilterFactory() {
            public String name() { return name; }
            public TokenStream create(TokenStream in) { return wrap.apply(in, settings); }
        };
    }
}
