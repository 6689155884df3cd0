package kms

import (
	"context"
	"fmt"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"
	"github.com/aws/smithy-go/logging"

	"github.com/spanseal/spanseal/internal/signer"
)

const awsLongestMessage = 4096

type awsKMS struct{ client *kms.Client }

func openAWS(ctx context.Context, settings Settings) (cloud, error) {
	transport := awshttp.NewBuildableClient().WithTimeout(callTimeout).WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConnsPerHost = concurrentCalls
	})
	shared, err := config.LoadDefaultConfig(ctx, config.WithRegion(awsKey.FindStringSubmatch(settings.Key)[1]),
		config.WithHTTPClient(transport), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, err
	}
	return awsKMS{kms.NewFromConfig(shared, func(o *kms.Options) {
		// The SDK's own retries give up when most calls are throttled, as in a long batch.
		o.Retryer = aws.NopRetryer{}
		if settings.Endpoint != "" {
			o.BaseEndpoint = &settings.Endpoint
		}
	})}, nil
}

// publicKey answers with the key's own ARN, so moving an alias does not change what signs.
func (a awsKMS) publicKey(ctx context.Context, key string) (string, []byte, error) {
	answer, err := a.client.GetPublicKey(ctx, &kms.GetPublicKeyInput{KeyId: &key})
	if err != nil {
		return "", nil, awsError(err)
	}
	return aws.ToString(answer.KeyId), answer.PublicKey, nil
}

func (a awsKMS) sign(ctx context.Context, name string, message []byte) ([]byte, error) {
	if len(message) > awsLongestMessage {
		return nil, signer.TooLongError{Limit: awsLongestMessage}
	}
	answer, err := a.client.Sign(ctx, &kms.SignInput{
		KeyId: &name, Message: message, MessageType: types.MessageTypeRaw, SigningAlgorithm: types.SigningAlgorithmSpecEd25519Sha512,
	})
	if err != nil {
		return nil, awsError(err)
	}
	return answer.Signature, nil
}

func awsError(err error) error {
	if retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool() {
		return fmt.Errorf("%w: %w", errBusy, err)
	}
	return err
}
